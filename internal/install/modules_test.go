package install_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"berth/internal/lang/config"
	"berth/test/peers"
)

// named is a module that can be told from others by its one output.
func named(name string) string { return fmt.Sprintf("output %q { value = 1 }\n", name) }

func (w *world) call(source, version string) {
	if version != "" {
		version = fmt.Sprintf("version = %q", version)
	}
	w.write(files{"main.tf": fmt.Sprintf("module \"m\" {\nsource = %q\n%s\n}\n", source, version)})
}

// wantModule checks what a later command loads.
func (w *world) wantModule(name string) *config.Tree {
	w.Helper()
	tree, diags := w.load()
	w.clean(diags)
	if child := tree.Children["m"]; child.Module.Outputs[name] == nil {
		w.Errorf("got a module with %v, want %s", child.Module.Outputs, name)
	}
	return tree.Children["m"]
}

func (w *world) install(upgrade bool) {
	w.Helper()
	_, diags := w.get(upgrade)
	w.clean(diags)
}

func (w *world) publishModule(versions ...string) {
	var index []files
	for _, version := range versions {
		index = append(index, files{"version": version})
		w.serve("/archives/"+version+".zip", w.zip(files{
			"top/main.tf": named("root"), "top/shared/main.tf": named("shared"),
			"top/parts/a/main.tf": named("part") + `module "up" { source = "../../shared" }`,
		}))
		w.handle("/modules/acme/net/aws/"+version+"/download", func(response http.ResponseWriter, _ *http.Request) {
			response.Header().Set("X-Terraform-Get", "/archives/"+version+".zip//*")
			response.WriteHeader(http.StatusNoContent)
		})
	}
	w.serveJSON("/modules/acme/net/aws/versions", map[string]any{"modules": []map[string]any{{"versions": index}}})
}

func TestRegistryModules(t *testing.T) {
	w := newWorld(t)
	wantVersion := func(name, version string) {
		t.Helper()
		if got := w.wantModule(name).Version; got != version {
			t.Errorf("got version %s, want %s", got, version)
		}
	}
	complaint := func() error { _, diags := w.load(); return diags }
	w.publishModule("1.2.0", "v1.10.0", "1.11.0-rc1", "2.0.0")
	w.call("acme/net/aws", "~> 1.0")
	w.wantIn(complaint(), "Module not installed", "main.tf:2")
	w.write(files{"twin.tf": strings.Replace(w.read("main.tf"), `"m"`, `"twin"`, 1)})
	w.install(false)
	w.wantRequests("", 3)
	wantVersion("root", "1.10.0")
	w.must(os.Remove("twin.tf"))

	w.publishModule("1.10.0", "1.12.0", "1.13.0-rc1")
	w.install(false)
	w.wantRequests("", 0)
	w.install(true)
	wantVersion("root", "1.12.0")

	w.call("acme/net/aws", "1.13.0-rc1")
	w.wantIn(complaint(), "version requirements have changed")
	w.install(false)
	wantVersion("root", "1.13.0-rc1")

	w.call(strings.TrimPrefix(w.tls.URL, "https://")+"/acme/net/aws//parts/a", "")
	w.wantIn(complaint(), "source has changed")
	w.serveJSON("/modules/acme/net/aws/1.12.0/download", files{"location": w.plain.URL + "/archives/1.12.0.zip//top"})
	w.install(false)
	wantVersion("part", "1.12.0")

	w.handle("/archives/1.12.0.zip", nil)
	_, diags := w.get(true)
	w.wantIn(diags, "404")
	wantVersion("part", "1.12.0")

	for source, want := range map[string]string{"acme/net/aws": "none of its 3 versions", "acme/other/aws": "has no module", w.plain.URL + "/a.zip": "Only a registry module"} {
		w.call(source, "> 5")
		_, diags := w.get(false)
		w.wantIn(diags, want)
	}
}

// serveRepository serves a repository with a tag, a branch and a later commit, over git's HTTP protocol.
func (w *world) serveRepository() (url, firstCommit string) {
	program, err := exec.LookPath("git")
	if err != nil {
		w.Skip("git is not installed")
	}
	root := w.TempDir()
	dir := filepath.Join(root, "repo.git")
	git := func(args ...string) string {
		output, err := exec.Command(program, append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...).CombinedOutput()
		if err != nil {
			w.Fatalf("git %v: %s", args, output)
		}
		return strings.TrimSpace(string(output))
	}
	for _, name := range []string{"first", "second"} {
		w.write(files{dir + "/main.tf": named(name), dir + "/sub/main.tf": named("sub_" + name)})
		git("init", "-q")
		git("add", ".")
		git("commit", "-qm", name)
	}
	git("tag", "v1", "HEAD~")
	git("branch", "old/line", "HEAD~")
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}}
	w.handle("/repo.git/info/refs", backend.ServeHTTP)
	w.handle("/repo.git/git-upload-pack", backend.ServeHTTP)
	return "git::" + w.plain.URL + "/repo.git", git("rev-parse", "v1")
}

func (w *world) tarball(headers ...tar.Header) []byte {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	archive := tar.NewWriter(packer)
	for _, header := range headers {
		var content string
		if header.Linkname == "" {
			content = named("tarred")
		}
		header.Size, header.Mode = int64(len(content)), 0o644
		w.must(archive.WriteHeader(&header))
		fmt.Fprint(archive, content)
	}
	w.must(archive.Close())
	w.must(packer.Close())
	return packed.Bytes()
}

func (w *world) serveBucket(bucket string, objects files) {
	listing := "<ListBucketResult>"
	for key, content := range objects {
		w.serve("/"+bucket+"/"+key, []byte(content))
		if strings.HasPrefix(key, "folder/") {
			listing += "<Contents><Key>" + key + "</Key></Contents>"
		}
	}
	w.serve("/"+bucket, []byte(listing+"</ListBucketResult>"))
}

func TestModuleSources(t *testing.T) {
	w := newWorld(t)
	repository, commit := w.serveRepository()
	zipped, folder := w.zip(files{"main.tf": named("zipped"), "sub/main.tf": named("inner")}), t.TempDir()
	w.write(files{folder + "/main.tf": named("folder"), folder + "/m.zip": string(zipped)})
	w.serve("/m.zip", zipped)
	w.serve("/m", zipped)
	w.serve("/m.tar.gz", w.tarball(tar.Header{Name: "./main.tf"}))
	w.serve("/page", []byte(`<html><head><meta name="terraform-get" content="`+repository+`?ref=v1"></head></html>`))
	w.serveBucket("store", files{"m.zip": string(zipped), "folder/main.tf": named("objects")})
	for source, want := range map[string]string{
		repository:                          "second",
		repository + "?ref=v1":              "first",
		repository + "?ref=old/line":        "first",
		repository + "?ref=" + commit:       "first",
		repository + "//sub?ref=v1&depth=1": "sub_first",
		w.plain.URL + "/m.zip//sub":         "inner",
		w.tls.URL + "/m?archive=zip":        "zipped",
		w.plain.URL + "/m.tar.gz":           "tarred",
		w.plain.URL + "/page":               "first",
		fmt.Sprintf("%s/m.zip?checksum=sha256:%x", w.plain.URL, sha256.Sum256(zipped)): "zipped",
		"s3::" + w.plain.URL + "/store/m.zip":                                          "zipped",
		"s3::" + w.plain.URL + "/store/folder":                                         "objects",
		folder:                                                                         "folder",
		folder + "/m.zip":                                                              "zipped",
	} {
		w.call(source, "")
		w.install(false)
		w.wantModule(want)
	}
	if w.read(folder+"/main.tf") == "" {
		t.Error("replacing a linked module emptied its folder")
	}

	withPassword := strings.Replace(repository, "://", "://user:hush@", 1)
	for source, want := range map[string]string{
		repository + "?ref=none":                                       "git checkout",
		repository + "?ref=--orphan=x":                                 "not the name of a branch",
		repository + "//none":                                          `"none" not found`,
		repository + "//../..":                                         "not inside the package",
		withPassword + "/none":                                         "not found",
		w.plain.URL + "/none.zip?token=hush":                           "404",
		w.plain.URL + "/m.zip?checksum=md5:" + strings.Repeat("0", 32): "did not match",
		"oci://127.0.0.1/a":                                            "does not support oci",
		"hg::" + w.plain.URL:                                           "does not support hg",
		"network":                                                      `write "./network"`,
	} {
		w.call(source, "")
		_, diags := w.get(false)
		w.wantIn(diags, want)
		if strings.Contains(fmt.Sprint(diags, w.said), "hush") {
			t.Errorf("a secret shows in %v or %v", diags, w.said)
		}
	}
}

func TestArchivesStayInTheirFolder(t *testing.T) {
	w := newWorld(t)
	outside := t.TempDir()
	climbing := strings.Repeat("../", 30) + outside[1:] + "/escaped"
	unknownMethod := w.zip(files{"main.tf": ""})
	unknownMethod[bytes.Index(unknownMethod, []byte("PK\x01\x02"))+10] = 99
	w.serveBucket("store", files{"folder/" + climbing: "x"})
	sources := []string{"s3::" + w.plain.URL + "/store/folder"}
	for name, archive := range map[string][]byte{
		"/climbing.zip": w.zip(files{climbing: "x"}),
		"/absolute.zip": w.zip(files{outside + "/escaped": "x"}),
		"/method.zip":   unknownMethod,
		"/climbing.tgz": w.tarball(tar.Header{Name: climbing}),
		"/absolute.tgz": w.tarball(tar.Header{Name: outside + "/escaped"}),
		"/link.tgz":     w.tarball(tar.Header{Name: "way", Typeflag: tar.TypeSymlink, Linkname: outside}, tar.Header{Name: "way/escaped"}),
		"/file.tgz":     w.tarball(tar.Header{Name: "a", Typeflag: tar.TypeSymlink, Linkname: outside + "/escaped"}, tar.Header{Name: "a"}),
	} {
		w.serve(name, archive)
		sources = append(sources, w.plain.URL+name)
	}
	for _, source := range sources {
		w.call(source, "")
		_, diags := w.get(false)
		if escaped, _ := fs.Glob(os.DirFS(outside), "*"); escaped != nil {
			t.Fatalf("%s wrote %v", source, escaped)
		}
		if !strings.Contains(source, "absolute") && !strings.Contains(source, "file.tgz") { // Those unpack inside.
			w.wantIn(diags, "Failed to download module")
		}
	}
}

func TestThePeersShareInstalledModules(t *testing.T) {
	peers.Need(t)
	for peer, registry := range map[string]string{"tofu": "registry.opentofu.org", "terraform": "registry.terraform.io"} {
		t.Run(peer, func(t *testing.T) {
			w := newWorld(t)
			repository, _ := w.serveRepository()
			w.publishModule("1.0.0")
			w.handle("/modules/acme/net/aws/1.0.0/download", func(response http.ResponseWriter, _ *http.Request) {
				response.Header().Set("X-Terraform-Get", "/archives/1.0.0.zip//top")
				response.WriteHeader(http.StatusNoContent)
			})
			w.call("acme/net/aws//parts/a", "~> 1.0")
			w.write(files{
				"more.tf":             `module "local" { source = "./a/../local/" }`,
				"local/main.tf":       `module "git" { source = "` + repository + `//sub?ref=v1" }`,
				".terraform.lock.hcl": "provider \"" + registry + "/acme/dock\" {\nversion = \"1.0.0\"\n}\n",
			})
			w.install(false)
			ours := w.read(".terraform/modules/modules.json")
			w.must(os.Remove(".terraform.lock.hcl"))
			w.wantIn(w.peer(peer, "validate"), "valid")

			w.forget()
			w.peer(peer, "get")
			if theirs := w.read(".terraform/modules/modules.json"); ours != strings.TrimSpace(theirs) {
				t.Errorf("berth wrote %s\n%s wrote %s", ours, peer, theirs)
			}
			w.wantModule("part")
		})
	}
}
