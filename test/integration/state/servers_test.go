package state_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	dynamo "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/jackc/pgx/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/cert"

	"github.com/poolwright/poolwright/hack/conda"
	"github.com/poolwright/poolwright/hack/sandbox"
	"github.com/poolwright/poolwright/test/harness"
)

const (
	password  = "server-password"
	accessKey = "poolwright"
	bucket    = "states"
	table     = "locks"
)

// moto stands in for DynamoDB. It has a folder of its own, as it brings Python.
var moto = conda.Set{Name: "dynamodb", Packages: []string{"moto=5.1.22"}}

// These are set once the suite has begun.
var (
	programs                   string
	postgres, s3URL, dynamoURL string
	postgresCA                 []byte
	objects                    *s3.Client
	items                      *dynamodb.Client
)

func startServers(s *harness.Suite) {
	programs = harness.Must(conda.Integrations.Install(context.Background(), GinkgoWriter))
	startPostgres(s)
	startSeaweedFS(s)
	startMoto(s)
}

func spawn(s *harness.Suite, name string, cmd *exec.Cmd, ready func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	cmd.Dir, cmd.Env = s.Dir, append(cmd.Env, "HOME="+s.Dir, "PATH="+os.Getenv("PATH"))
	Expect(harness.Must(s.Spawn(name, cmd)).WaitFor(ctx, ready)).To(Succeed())
}

func freePort() string {
	_, port, _ := net.SplitHostPort(sandbox.FreeAddress())
	return port
}

func write(path string, data []byte) string {
	Expect(os.WriteFile(path, data, 0o600)).To(Succeed())
	return path
}

// notAsRoot gives a program that will not run as root a user namespace in which it is not.
func notAsRoot(program string, args ...string) *exec.Cmd {
	program = filepath.Join(programs, program)
	if os.Geteuid() != 0 {
		return exec.Command(program, args...)
	}
	return exec.Command("unshare", append([]string{"--user", "--map-user=1", "--map-group=1", program}, args...)...)
}

func startPostgres(s *harness.Suite) {
	data, port := filepath.Join(s.Dir, "postgres"), freePort()
	out, err := notAsRoot("initdb", "--pgdata", data, "--username=terraform", "--auth=scram-sha-256", "--no-sync", "--no-locale",
		"--encoding=UTF8",
		"--pwfile", write(filepath.Join(s.Dir, "postgres-password"), []byte(password))).CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", out)
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	Expect(err).NotTo(HaveOccurred())
	write(filepath.Join(data, "server.crt"), chain)
	write(filepath.Join(data, "server.key"), key)
	postgres, postgresCA = fmt.Sprintf("postgres://terraform:%s@127.0.0.1:%s/postgres", password, port), chain
	spawn(s, "postgres", notAsRoot("postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", "", "-F", "-l"),
		func(ctx context.Context) error {
			conn, err := pgx.Connect(ctx, postgres)
			if err != nil {
				return err
			}
			return conn.Close(ctx)
		})
}

func startSeaweedFS(s *harness.Suite) {
	identities := fmt.Sprintf(`{"identities":[{"name":"test","credentials":[{"accessKey":%q,"secretKey":%q}],`+
		`"actions":["Admin","Read","Write","List"]}]}`, accessKey, password)
	data, port := filepath.Join(s.Dir, "weed"), freePort()
	Expect(os.Mkdir(data, 0o700)).To(Succeed())
	args := []string{"server", "-dir=" + data, "-ip=127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=8", "-volume.max=32",
		"-volume.minFreeSpace=0",
		"-s3", "-s3.port=" + port, "-s3.port.iceberg=0", "-s3.config=" + write(filepath.Join(s.Dir, "s3.json"), []byte(identities)),
		"-filer.localSocket=" + filepath.Join(data, "filer.sock"), "-s3.localSocket=" + filepath.Join(data, "s3.sock")}
	for _, flag := range []string{
		"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc",
	} {
		args = append(args, "-"+flag+"="+freePort())
	}
	s3URL = "http://127.0.0.1:" + port
	objects = s3.New(s3.Options{Region: "us-east-1", BaseEndpoint: &s3URL, UsePathStyle: true, RetryMaxAttempts: 1, Credentials: keys()})
	spawn(s, "weed", exec.Command(filepath.Join(programs, "weed"), args...), func(ctx context.Context) error {
		_, _ = objects.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: aws.String(bucket)}) // the write tells whether it is there
		_, err := objects.PutObject(ctx,
			&s3.PutObjectInput{Bucket: aws.String(bucket), Key: aws.String("ready"), Body: strings.NewReader("yes")})
		return err
	})
}

func startMoto(s *harness.Suite) {
	server, port := filepath.Join(harness.Must(moto.Install(context.Background(), GinkgoWriter)), "moto_server"), freePort()
	dynamoURL = "http://127.0.0.1:" + port
	items = dynamodb.New(dynamodb.Options{Region: "us-east-1", BaseEndpoint: &dynamoURL, RetryMaxAttempts: 1, Credentials: keys()})
	spawn(s, "moto", exec.Command(server, "--host", "127.0.0.1", "--port", port), func(ctx context.Context) error {
		_, err := items.ListTables(ctx, nil)
		return err
	})
	harness.Must(items.CreateTable(context.Background(), &dynamodb.CreateTableInput{
		TableName: aws.String(table), BillingMode: dynamo.BillingModePayPerRequest,
		KeySchema: []dynamo.KeySchemaElement{{AttributeName: aws.String("LockID"), KeyType: dynamo.KeyTypeHash}},
		AttributeDefinitions: []dynamo.AttributeDefinition{
			{AttributeName: aws.String("LockID"), AttributeType: dynamo.ScalarAttributeTypeS},
		},
	}))
}

func keys() aws.CredentialsProvider {
	return credentials.NewStaticCredentialsProvider(accessKey, password, "")
}
