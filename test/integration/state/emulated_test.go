package state_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	consul "github.com/hashicorp/consul/api"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/rand"

	api "github.com/poolwright/poolwright/apis/resource/v1alpha1"
	"github.com/poolwright/poolwright/internal/tfstate"
	"github.com/poolwright/poolwright/test/harness"
)

var _ = Describe("consul", func() {
	keysOf := func(at place) []string {
		keys, _, err := consulClient.KV().Keys(fmt.Sprint(at.config["path"]), "", nil)
		Expect(err).NotTo(HaveOccurred())
		return keys
	}

	It("compresses, and reads a compressed state whatever the setting", func() {
		at := inConsul()
		t := newTofu(at.with(settings{"gzip": true}))
		t.must("apply", "-auto-approve")
		Expect(at.add("a")).To(Succeed())
		Expect(at.with(settings{"gzip": true}).add("b")).To(Succeed())
		stored, _, err := consulClient.KV().Get(fmt.Sprint(at.config["path"]), nil)
		Expect(string(stored.Value), err).To(HavePrefix("\x1f\x8b"))
		Expect(strings.Fields(t.must("state", "list"))).To(HaveLen(3))
	})

	It("removes the chunks that it replaces, and never overwrites damaged ones", func() {
		at := inConsul()
		Expect(openBackend(at.secretData()).Update(context.Background(), func(doc *tfstate.Document) bool {
			attributes := fmt.Appendf(nil, `{"name":%q}`, rand.String(600<<10))
			return harness.Must(doc.Put(tfstate.Entry{Name: "large", Owner: "large", Attributes: attributes}))
		})).To(Succeed())
		Expect(at.add("a")).To(Succeed())
		keys := keysOf(at)
		Expect(keys).To(HaveExactElements(at.config["path"], HaveSuffix("/0"), HaveSuffix("/1")))

		harness.Must(consulClient.KV().Put(&consul.KVPair{Key: keys[2], Value: []byte("damaged")}, nil))
		Expect(at.add("b")).To(fails(api.ReasonStateUnreadable, "chunks"))
		Expect(keysOf(at)).To(Equal(keys))
	})

	It("without a lock, does not write over what someone wrote meanwhile", func() {
		at := inConsul().with(settings{"lock": false})
		Expect(openBackend(at.secretData()).Update(context.Background(), func(doc *tfstate.Document) bool {
			Expect(keysOf(at)).To(BeEmpty())
			harness.Must(consulClient.KV().Put(&consul.KVPair{Key: fmt.Sprint(at.config["path"]), Value: []byte(`{"version":4}`)}, nil))
			return add("a")(doc)
		})).To(fails(api.ReasonBackendFailed, "someone else wrote"))
	})
})

var _ = Describe("azure", func() {
	ctx := context.Background()

	It("keeps the blob's metadata, and takes a snapshot, under Kubeform's key", func() {
		at := inAzure().with(settings{"snapshot": true})
		at.kind = "azure"
		key := fmt.Sprint(at.config["key"])
		Expect(at.add("a")).To(Succeed())
		blob := azureContainer.NewBlobClient(key)
		harness.Must(blob.SetMetadata(ctx, map[string]*string{"team": new("shop")}, nil))
		Expect(at.add("b")).To(Succeed())
		Expect(harness.Must(blob.GetProperties(ctx, nil)).Metadata).To(And(HaveLen(1), HaveKeyWithValue("Team", HaveValue(Equal("shop")))))

		listing := &container.ListBlobsFlatOptions{Prefix: &key, Include: container.ListBlobsInclude{Snapshots: true}}
		Expect(harness.Must(azureContainer.NewListBlobsFlatPager(listing).NextPage(ctx)).Segment.BlobItems).To(HaveLen(3))
	})

	It("says what is wrong with the settings", func() {
		Expect(inAzure().with(settings{"access_key": "d3Jvbmc="}).add("a")).To(fails(api.ReasonPermissionDenied, "HTTP 403"))
		Expect(inAzure().with(settings{"container_name": "missing"}).add("a")).To(fails(api.ReasonBackendFailed, "ContainerNotFound"))
	})
})

var _ = Describe("gcs", func() {
	It("breaks the lock that it abandoned, and no one else's", func() {
		at := inGCS()
		lockAs := func(who string) {
			name := strings.TrimPrefix(fmt.Sprint(at.config["prefix"]), "/") + "/default.tflock"
			info := fmt.Sprintf(`{"ID":"lock-1","Who":%q,"Created":"2020-01-01T00:00:00Z"}`, who)
			Expect(postToGCS("/upload/storage/v1/b/"+bucket+"/o?uploadType=media&name="+name, info)).To(Succeed())
		}
		lockAs("ann")
		Expect(at.add("a")).To(fails(api.ReasonStateLocked, "ann"))
		lockAs("poolwright@test")
		Expect(at.add("a")).To(Succeed())
	})

	It("names a missing bucket", func() {
		Expect(inGCS().with(settings{"bucket": "missing"}).add("a")).To(fails(api.ReasonBackendFailed, "HTTP 404"))
	})
})
