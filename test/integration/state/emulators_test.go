package state_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	consul "github.com/hashicorp/consul/api"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/cert"

	"github.com/poolwright/poolwright/hack/conda"
	"github.com/poolwright/poolwright/test/harness"
)

const (
	azuritePackage = "azurite@3.37.0"
	fakeGCSModule  = "github.com/fsouza/fake-gcs-server@v1.56.1"

	// Neither OpenTofu nor the operator has a setting for another Azure, so both reach Azurite under this name, through the proxy.
	azureAccount = "states"
	azureHost    = azureAccount + ".blob.core.windows.net"
)

var (
	consulAndNode = conda.Set{Name: "state-emulators", Packages: []string{"consul=1.7.3", "nodejs=22.22.3"}}
	azureKey      = base64.StdEncoding.EncodeToString([]byte(password))
)

// These are set once the suite has begun.
var (
	consulAddress, gcsAddress string
	consulClient              *consul.Client
	azureCA                   []byte
	azureContainer            *container.Client
)

func startEmulators(s *harness.Suite) {
	bin := harness.Must(consulAndNode.Install(context.Background(), GinkgoWriter))
	startConsul(s, bin)
	startAzurite(s, bin)
	startFakeGCS(s)
}

func install(cmd *exec.Cmd, env ...string) {
	GinkgoHelper()
	cmd.Env = append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", out)
}

func startConsul(s *harness.Suite, bin string) {
	port := freePort()
	consulAddress = "127.0.0.1:" + port
	consulClient = harness.Must(consul.NewClient(&consul.Config{Address: consulAddress, Scheme: "http"}))
	config := fmt.Sprintf("disable_update_check = true\n"+
		"ports { http = %s, server = %s, serf_lan = %s, serf_wan = -1, dns = -1, grpc = -1 }", port, freePort(), freePort())
	// Consul gossips over UDP, and on 127.0.0.1 the sandbox holds the UDP twin of each port that it hands out.
	spawn(s, "consul", exec.Command(filepath.Join(bin, "consul"), "agent", "-dev", "-bind=127.0.0.2", "-log-level=warn", "-hcl", config),
		func(context.Context) error {
			_, _, err := consulClient.Session().CreateNoChecks(nil, nil)
			return err
		})
}

func startAzurite(s *harness.Suite, bin string) {
	folder := filepath.Join(s.Root, ".tools", azuritePackage)
	program := filepath.Join(folder, "node_modules", ".bin", "azurite-blob")
	if _, err := os.Stat(program); err != nil {
		install(exec.Command(filepath.Join(bin, "npm"), "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund",
			azuritePackage), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	}
	chain, key, err := cert.GenerateSelfSignedCertKey(azureHost, nil, nil)
	Expect(err).NotTo(HaveOccurred())
	port, roots := freePort(), x509.NewCertPool()
	azureCA = chain
	roots.AppendCertsFromPEM(chain)
	proxy.Route(azureHost+":443", "127.0.0.1:"+port)

	direct := &http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots},
		DialContext: func(_ context.Context, network, _ string) (net.Conn, error) {
			return net.Dial(network, "127.0.0.1:"+port)
		},
	}}
	azureContainer = harness.Must(container.NewClientWithSharedKeyCredential("https://"+azureHost+"/"+bucket,
		harness.Must(container.NewSharedKeyCredential(azureAccount, azureKey)),
		&container.ClientOptions{ClientOptions: azcore.ClientOptions{Transport: direct, Retry: policy.RetryOptions{MaxRetries: -1}}}))

	cmd := exec.Command(filepath.Join(bin, "node"), program, "--blobHost", "127.0.0.1", "--blobPort", port, "--silent",
		"--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck",
		"--cert", write(filepath.Join(s.Dir, "azurite.crt"), chain), "--key", write(filepath.Join(s.Dir, "azurite.key"), key))
	cmd.Env = []string{"AZURITE_ACCOUNTS=" + azureAccount + ":" + azureKey}
	spawn(s, "azurite", cmd, func(ctx context.Context) error {
		_, err := azureContainer.Create(ctx, nil)
		return err
	})
}

func startFakeGCS(s *harness.Suite) {
	folder, port := filepath.Join(s.Root, ".tools", filepath.Base(fakeGCSModule)), freePort()
	program := filepath.Join(folder, "fake-gcs-server")
	if _, err := os.Stat(program); err != nil {
		install(exec.Command("go", "install", fakeGCSModule), "GOBIN="+folder)
	}
	gcsAddress = "127.0.0.1:" + port
	spawn(s, "fake-gcs", exec.Command(program, "-backend=memory", "-scheme=http", "-host=127.0.0.1",
		"-port="+port, "-public-host="+gcsAddress, "-log-level=warn"), func(context.Context) error {
		return postToGCS("/storage/v1/b?project=test", `{"name":"`+bucket+`"}`)
	})
}

func gcsURL() string { return "http://" + gcsAddress + "/storage/v1/" }

func postToGCS(path, body string) error {
	reply, err := http.Post("http://"+gcsAddress+path, "application/json", strings.NewReader(body))
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("fake-gcs-server answered %s", reply.Status)
	}
	return nil
}
