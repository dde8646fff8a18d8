package install_test

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/hashicorp/hcl/v2"

	"berth/internal/base/environ"
	"berth/internal/install"
	"berth/internal/install/source"
	"berth/internal/lang/config"
	"berth/test/peers"
)

type files = map[string]string

// world is a working directory, and a server on loopback that stands in for both public registries.
type world struct {
	*testing.T
	home       string
	plain, tls *httptest.Server
	key        *openpgp.Entity
	said       []string
	downloaded int64

	mu       sync.Mutex
	routes   map[string]http.HandlerFunc
	requests []*http.Request
}

func newWorld(t *testing.T) *world {
	w := &world{T: t, home: t.TempDir(), routes: map[string]http.HandlerFunc{}, key: newKey(t)}
	w.plain, w.tls = httptest.NewServer(w), httptest.NewTLSServer(w)
	t.Cleanup(w.plain.Close)
	t.Cleanup(w.tls.Close)
	t.Setenv("BERTH_PEERS", peers.Dir())
	for _, variable := range append(peers.Env(w.plain.URL),
		"HOME="+w.home, "TF_CLI_CONFIG_FILE="+filepath.Join(w.home, "cli.tfrc"), "TF_DATA_DIR=", "TF_PLUGIN_CACHE_DIR=",
		"XDG_DATA_HOME=", "XDG_CONFIG_HOME=", "XDG_DATA_DIRS="+w.home, "GIT_CONFIG_NOSYSTEM=1",
	) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	t.Chdir(t.TempDir())
	w.settings("")
	w.serveJSON("/.well-known/terraform.json", files{"providers.v1": "/providers/", "modules.v1": "/modules/"})
	return w
}

func (w *world) settings(extra string) {
	for _, host := range []string{"registry.opentofu.org", "registry.terraform.io"} {
		extra += fmt.Sprintf("\nhost %q {\nservices = {\n\"providers.v1\" = \"%[2]s/providers/\"\n\"modules.v1\" = \"%[2]s/modules/\"\n}\n}\n", host, w.plain.URL)
	}
	w.write(files{filepath.Join(w.home, "cli.tfrc"): extra})
}

func (w *world) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	w.mu.Lock()
	w.requests = append(w.requests, request)
	handler := w.routes[request.URL.Path]
	w.mu.Unlock()
	if handler == nil {
		handler = http.NotFound
	}
	handler(response, request)
}

func (w *world) handle(path string, handler http.HandlerFunc) (previous http.HandlerFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	previous, w.routes[path] = w.routes[path], handler
	return previous
}

func (w *world) serve(path string, body []byte) {
	w.handle(path, func(response http.ResponseWriter, _ *http.Request) { _, _ = response.Write(body) })
}

func (w *world) serveJSON(path string, document any) {
	body, err := json.Marshal(document)
	w.must(err)
	w.serve(path, body)
}

// asked gives the requests since it was last called.
func (w *world) asked() []*http.Request {
	w.mu.Lock()
	defer w.mu.Unlock()
	requests := w.requests
	w.requests = nil
	return requests
}

func (w *world) wantRequests(suffix string, want int) {
	w.Helper()
	if got := len(slices.DeleteFunc(w.asked(), func(r *http.Request) bool { return !strings.HasSuffix(r.URL.Path, suffix) })); got != want {
		w.Errorf("%d requests for *%s, want %d", got, suffix, want)
	}
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) clean(diags hcl.Diagnostics) {
	w.Helper()
	if len(diags) > 0 {
		w.Fatal(diags.Errs(), diags)
	}
}

func (w *world) wantIn(text any, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(text), part) {
			w.Errorf("no %q in: %v", part, text)
		}
	}
}

func (w *world) write(all files) {
	for name, content := range all {
		w.must(os.MkdirAll(filepath.Dir(name), 0o755))
		w.must(os.WriteFile(name, []byte(content), 0o755))
	}
}

// read is empty for a file that does not exist.
func (w *world) read(name string) string {
	content, _ := os.ReadFile(name)
	return string(content)
}

func (w *world) zip(all files) []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		entry, err := archive.Create(name)
		w.must(err)
		fmt.Fprint(entry, all[name])
	}
	w.must(archive.Close())
	return packed.Bytes()
}

func newKey(t *testing.T) *openpgp.Entity {
	key, err := openpgp.NewEntity("test", "", "", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	if err != nil {
		t.Fatal(err)
	}
	return key
}

func (w *world) sign(key *openpgp.Entity, document []byte) []byte {
	var signature bytes.Buffer
	w.must(openpgp.DetachSign(&signature, key, bytes.NewReader(document), nil))
	return signature.Bytes()
}

const otherPlatform = "plan9_arm"

func (w *world) pluginZip(name, version, platform string) []byte {
	return w.zip(files{"terraform-provider-" + name + "_v" + version: version + " for " + platform, "docs/LICENSE": "text"})
}

// publish puts acme/NAME in the registry. edit may change each package's description.
func (w *world) publish(name string, edit func(map[string]any), versions ...string) {
	var armored bytes.Buffer
	encoder, err := armor.Encode(&armored, openpgp.PublicKeyType, nil)
	w.must(err)
	w.must(w.key.Serialize(encoder))
	w.must(encoder.Close())
	var index []map[string]any
	for _, version := range versions {
		index = append(index, map[string]any{"version": version, "protocols": []string{"5.0"}})
		var sums []byte
		base := "/files/" + name + "/" + version + "/"
		for _, platform := range []string{source.ThisPlatform, otherPlatform} {
			content, filename := w.pluginZip(name, version, platform), platform+".zip"
			sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), filename)
			system, architecture, _ := strings.Cut(platform, "_")
			build := map[string]any{
				"protocols": []string{"5.0"}, "os": system, "arch": architecture, "filename": filename, "shasum": fmt.Sprintf("%x", sha256.Sum256(content)),
				"download_url": base + filename + "?signature=hush", "shasums_url": base + "sums", "shasums_signature_url": base + "sums.sig",
				"signing_keys": map[string]any{"gpg_public_keys": []files{{"ascii_armor": armored.String()}}},
			}
			if edit != nil {
				edit(build)
			}
			w.serve(base+filename, content)
			w.serveJSON(fmt.Sprintf("/providers/acme/%s/%s/download/%s/%s", name, version, system, architecture), build)
		}
		w.serve(base+"sums", sums)
		w.serve(base+"sums.sig", w.sign(w.key, sums))
	}
	w.serveJSON("/providers/acme/"+name+"/versions", map[string]any{"versions": index})
}

// installer is a new run of berth, whose client can reach loopback alone.
func (w *world) installer() *install.Installer {
	transport := w.tls.Client().Transport.(*http.Transport).Clone()
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if !strings.HasPrefix(address, "127.0.0.1:") {
			return nil, fmt.Errorf("the test does not serve %s", address)
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	w.Cleanup(transport.CloseIdleConnections)
	installer, diags := install.New(install.Options{Env: environ.Process(), Client: &http.Client{Transport: transport}, Progress: func(event install.Event) {
		w.said, w.downloaded = append(w.said, event.Text), max(w.downloaded, event.Done)
	}})
	if diags.HasErrors() {
		w.Fatal(diags)
	}
	return installer
}

func (w *world) get(upgrade bool) (*config.Tree, hcl.Diagnostics) {
	modules := w.installer().Modules(w.Context(), upgrade)
	tree, diags := config.NewLoader(environ.Env{}).Load(".", config.Options{Resolve: modules.Resolve})
	return tree, append(diags, modules.Finish(tree)...)
}

func (w *world) load() (*config.Tree, hcl.Diagnostics) {
	return config.NewLoader(environ.Env{}).Load(".", config.Options{Resolve: w.installer().Resolve})
}

func (w *world) needs(demand install.Demand) (needs []install.Need) {
	tree, diags := w.load()
	w.clean(diags)
	for _, required := range tree.Requirements() {
		needs = append(needs, install.Need{Requirement: required, Demand: demand})
	}
	return needs
}

func (w *world) init(opts install.ProviderOptions) hcl.Diagnostics {
	_, diags := w.installer().Providers(w.Context(), w.needs(install.Required), opts)
	return diags
}

// plugin is the content of the first provider's executable, or the error of Locate.
func (w *world) plugin() string {
	executable, _, err := w.installer().Locate(w.needs(install.Required)[0].Requirement)
	if err != nil {
		return err.Error()
	}
	return w.read(executable)
}

func (w *world) peer(name string, args ...string) string {
	w.Helper()
	cmd := peers.Command(w.Context(), w.plain.URL, ".", name, append(args, "-no-color")...)
	cmd.Env = append(cmd.Env, "HOME="+w.home, "TF_CLI_CONFIG_FILE="+os.Getenv("TF_CLI_CONFIG_FILE"))
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s %v: %v\n%s", name, args, err, output)
	}
	return string(output)
}
