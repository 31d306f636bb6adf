// Package state_test has the operator and OpenTofu share a state in each back end: PostgreSQL,
// SeaweedFS, an HTTP server, Consul, Azurite and fake-gcs-server.
package state_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	dynamo "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	"k8s.io/apimachinery/pkg/util/rand"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/internal/netguard"
	"github.com/poolwright/poolwright/internal/problem"
	"github.com/poolwright/poolwright/internal/tfstate"
	"github.com/poolwright/poolwright/internal/tfstate/backend"
	"github.com/poolwright/poolwright/test/harness"
	"github.com/poolwright/poolwright/test/state/httpstate"
	"github.com/poolwright/poolwright/test/state/tunnel"
)

func TestState(t *testing.T) { harness.Run(t, "State back ends") }

const allowedEndpoints = "127.0.0.1," + azureHost

// proxy leads to Azurite and nowhere else.
var proxy = tunnel.Start()

var suite = harness.NewSuite(sandbox.Options{NoControllerManager: true, NoVCenter: true, Operator: sandbox.OperatorOptions{
	Flags: []string{"--state-proxy=" + proxy.URL, "--state-no-proxy=127.0.0.1", "--allowed-endpoints=" + allowedEndpoints},
}}, startServers, startEmulators)

type settings = map[string]any

// place is where one state is kept. OpenTofu and the operator get the same config.
type place struct {
	kind   string
	config settings
}

func (p place) with(more settings) place {
	p.config = maps.Clone(p.config)
	maps.Copy(p.config, more)
	return p
}

func (p place) secretData() map[string][]byte {
	data := map[string][]byte{p.kind: harness.Must(json.Marshal(p.config))}
	if p.config["storage_account_name"] != nil {
		data["ca.crt"] = azureCA
	}
	return data
}

func openBackend(secret map[string][]byte) *backend.Backend {
	guard := harness.Must(netguard.New(strings.Split(allowedEndpoints, ",")))
	b := harness.Must(backend.Open(secret, harness.Must(guard.Through(proxy.URL, []string{"127.0.0.1"})).DialContext, "test"))
	DeferCleanup(b.Close)
	return b
}

func (p place) add(name string) error {
	return openBackend(p.secretData()).Update(context.Background(), add(name))
}

func add(name string) func(*tfstate.Document) bool {
	return func(doc *tfstate.Document) bool {
		return harness.Must(doc.Put(tfstate.Entry{Name: name, Owner: name, Attributes: []byte(`{"id":"resgroup-1"}`)}))
	}
}

func fails(reason api.Reason, phrase string) types.GomegaMatcher {
	return WithTransform(problem.From, And(Not(BeNil()), HaveField("Reason", reason), HaveField("Message", ContainSubstring(phrase))))
}

func inPostgres() place {
	return place{"pg", settings{"conn_str": postgres, "schema_name": `Tenant "` + rand.String(8)}}
}

func inS3() place {
	return place{"s3", settings{
		"bucket": bucket, "key": "pools/" + rand.String(8) + ".tfstate", "region": "us-east-1", "access_key": accessKey,
		"secret_key": password,
		"endpoints":  settings{"s3": s3URL, "dynamodb": dynamoURL, "sts": dynamoURL, "iam": dynamoURL}, "use_path_style": true,
		"skip_credentials_validation": true, "skip_requesting_account_id": true, "skip_metadata_api_check": true,
	}}
}

func withLockFile() place { return inS3().with(settings{"use_lockfile": true}) }
func withTable() place    { return inS3().with(settings{"dynamodb_table": table}) }

func overHTTP() place {
	server := httpstate.Start()
	DeferCleanup(server.Close)
	return place{"http", server.Config()}
}

func inConsul() place {
	return place{"consul", settings{"address": consulAddress, "path": "pools/" + rand.String(8)}}
}

func inAzure() place {
	return place{"azurerm", settings{
		"storage_account_name": azureAccount, "container_name": bucket, "key": "pools/" + rand.String(8) + ".tfstate",
		"access_key": azureKey, "use_cli": false,
	}}
}

func inGCS() place {
	return place{"gcs", settings{
		"bucket": bucket, "prefix": "/pools/" + rand.String(8), "access_token": password, "storage_custom_endpoint": gcsURL(),
	}}
}

var _ = Describe("pg", func() {
	It("makes a table that OpenTofu takes for its own", func() {
		at := inPostgres()
		b := openBackend(at.secretData())
		Expect(b.Update(context.Background(), func(*tfstate.Document) bool { return true })).To(Succeed())
		t := newTofu(at)
		t.must("apply", "-auto-approve")
		Expect(at.add("web")).To(Succeed())
		Expect(strings.Fields(t.must("state", "list"))).To(HaveLen(2))
	})

	It("verifies the server against ca.crt", func() {
		for _, mode := range []string{"verify-ca", "verify-full"} {
			at := inPostgres().with(settings{"conn_str": postgres + "?sslmode=" + mode})
			Expect(at.add("web")).To(fails(api.ReasonUntrustedCertificate, "ca.crt"))
			secret := at.secretData()
			secret["ca.crt"] = postgresCA
			Expect(openBackend(secret).Update(context.Background(), add("web"))).To(Succeed())
		}
	})

	It("does not log in with the process's own password", func() {
		GinkgoT().Setenv("PGPASSWORD", password)
		Expect(inPostgres().with(settings{"conn_str": strings.Replace(postgres, ":"+password, "", 1)}).add("web")).
			To(fails(api.ReasonLoginFailed, "28P01"))
	})

	It("passes a session's settings to the server", func() {
		with := func(query string) place { return inPostgres().with(settings{"conn_str": postgres + query}) }
		Expect(with("?statement_timeout=60000&client_encoding=UTF8").add("web")).To(Succeed())
		Expect(with("?default_transaction_read_only=on").add("web")).To(fails(api.ReasonBackendFailed, "read-only"))
	})

	It("creates nothing that it is told to skip", func() {
		Expect(inPostgres().with(settings{"skip_schema_creation": true}).add("web")).To(fails(api.ReasonBackendFailed, "does not exist"))
	})
})

var _ = Describe("s3", func() {
	ctx := context.Background()
	setItem := func(id, attribute, value string) {
		harness.Must(items.PutItem(ctx, &dynamodb.PutItemInput{TableName: aws.String(table), Item: map[string]dynamo.AttributeValue{
			"LockID": &dynamo.AttributeValueMemberS{Value: id}, attribute: &dynamo.AttributeValueMemberS{Value: value},
		}}))
	}
	digest := func(id string) string {
		out := harness.Must(items.GetItem(ctx,
			&dynamodb.GetItemInput{
				TableName: aws.String(table), Key: map[string]dynamo.AttributeValue{"LockID": &dynamo.AttributeValueMemberS{Value: id}},
			}))
		return out.Item["Digest"].(*dynamo.AttributeValueMemberS).Value
	}
	key := func(at place) string { return at.config["key"].(string) }
	stored := func(at place) string {
		out := harness.Must(objects.GetObject(ctx, &s3.GetObjectInput{Bucket: aws.String(bucket), Key: aws.String(key(at))}))
		defer out.Body.Close()
		return string(harness.Must(io.ReadAll(out.Body)))
	}

	It("reads Kubeform's keys", func() {
		at := place{"s3", settings{
			"bucket": bucket, "key": rand.String(8), "region": "us-east-1", "access_key": accessKey, "secret_key": password,
			"endpoint": s3URL, "force_path_style": true, "dynamodb_table": table, "dynamodb_endpoint": dynamoURL, "profile": "",
		}}
		Expect(at.add("web")).To(Succeed())
		Expect(stored(at)).To(ContainSubstring(`"name":"web"`))
	})

	It("finishes its own write that was cut short before the digest, and no one else's", func() {
		at := withTable()
		id := bucket + "/" + key(at) + "-md5"
		Expect(at.add("a")).To(Succeed())
		first := digest(id)
		Expect(at.add("b")).To(Succeed())
		second, state := digest(id), stored(at)

		setItem(id, "Digest", first)
		Expect(harness.Must(openBackend(at.secretData()).Read(ctx)).Pools()).To(HaveLen(2))
		Expect(digest(id)).To(Equal(second))

		setItem(id, "Digest", strings.Repeat("0", 32))
		Expect(at.add("c")).To(fails(api.ReasonStateUnreadable, "digest"))
		Expect(stored(at)).To(Equal(state))
	})

	It("breaks the locks that it abandoned, and gives one back if it cannot have both", func() {
		at := withTable().with(settings{"use_lockfile": true})
		info := func(who string) string {
			return fmt.Sprintf(`{"ID":"lock-1","Who":%q,"Created":"2020-01-01T00:00:00Z"}`, who)
		}
		setItem(bucket+"/"+key(at), "Info", info("ann"))
		Expect(at.add("a")).To(fails(api.ReasonStateLocked, "ann"))

		setItem(bucket+"/"+key(at), "Info", info("poolwright@test"))
		harness.Must(objects.PutObject(ctx, &s3.PutObjectInput{
			Bucket: aws.String(bucket), Key: aws.String(key(at) + ".tflock"), IfNoneMatch: aws.String("*"),
			Body: strings.NewReader(info("poolwright@test")),
		}))
		Expect(at.add("a")).To(Succeed())
	})

	It("says what is wrong with the settings", func() {
		Expect(inS3().with(settings{"secret_key": "wrong"}).add("a")).To(fails(api.ReasonPermissionDenied, "SignatureDoesNotMatch"))
		Expect(inS3().with(settings{"bucket": "missing"}).add("a")).To(fails(api.ReasonBackendFailed, "NoSuchBucket"))
		Expect(inS3().with(settings{"dynamodb_table": "missing"}).add("a")).To(fails(api.ReasonBackendFailed, "ResourceNotFoundException"))
	})

	It("assumes a role with the Secret's keys, and encrypts", func() {
		onMoto := s3.New(objects.Options(), func(o *s3.Options) { o.BaseEndpoint = &dynamoURL })
		harness.Must(onMoto.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: aws.String(bucket)}))
		at := inS3().with(settings{
			"endpoints": settings{"s3": dynamoURL, "sts": dynamoURL}, "role_arn": "arn:aws:iam::123456789012:role/state", "encrypt": true,
			"kms_key_id": "key-1",
		})
		Expect(at.add("a")).To(Succeed())
		head := harness.Must(onMoto.HeadObject(ctx, &s3.HeadObjectInput{Bucket: aws.String(bucket), Key: aws.String(key(at))}))
		Expect(head.SSEKMSKeyId).To(HaveValue(Equal("key-1")))
	})
})
