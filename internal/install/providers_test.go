package install_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"berth/internal/install"
	"berth/internal/install/digest"
	"berth/internal/install/lockfile"
	"berth/internal/install/source"
	"berth/internal/lang/addr"
	"berth/test/peers"
)

var plain install.ProviderOptions

func (w *world) require(from, constraint string) {
	w.write(files{"main.tf": fmt.Sprintf("terraform {\nrequired_providers {\np = { source = %q, version = %q }\n}\n}\n", from, constraint)})
}

func (w *world) forget() {
	w.must(os.RemoveAll(".terraform"))
	w.asked()
}

func (w *world) wantPlugin(version string) {
	w.Helper()
	if got := w.plugin(); got != version+" for "+source.ThisPlatform {
		w.Errorf("got the plugin %q, want %s", got, version)
	}
}

func TestTheLockHoldsAVersionUntilUpgrade(t *testing.T) {
	w := newWorld(t)
	w.publish("dock", nil, "1.2.0", "1.10.0", "1.11.0-beta", "2.0.0")
	w.require("acme/dock", "~> 1.1")
	if _, _, err := w.installer().Locate(w.needs(0)[0].Requirement); !errors.Is(err, install.ErrNotInstalled) {
		t.Errorf("before init: %v", err)
	}
	w.clean(w.init(plain))
	w.wantPlugin("1.10.0")
	w.wantIn(w.said, "Installed acme/dock v1.10.0 (signed, key ID "+w.key.PrimaryKey.KeyIdString())
	if want := len(w.pluginZip("dock", "1.10.0", source.ThisPlatform)); w.downloaded != int64(want) {
		t.Errorf("progress ended at %d of %d bytes", w.downloaded, want)
	}

	w.publish("dock", nil, "1.10.0", "1.12.0", "1.13.0-beta", "2.0.0")
	w.asked()
	if changed, diags := w.installer().Providers(t.Context(), w.needs(install.Required), plain); changed || diags != nil {
		t.Errorf("a second init changed the lock file: %v", diags)
	}
	w.wantRequests("", 0)
	w.forget()
	w.clean(w.init(plain))
	w.wantPlugin("1.10.0")
	w.clean(w.init(install.ProviderOptions{Upgrade: true}))
	w.wantPlugin("1.12.0")

	w.require("acme/dock", "1.13.0-beta")
	w.wantIn(w.plugin(), "is locked at", "init -upgrade")
	w.wantIn(w.init(plain), "main.tf:3", "init -upgrade")
	w.clean(w.init(install.ProviderOptions{Upgrade: true}))
	w.wantPlugin("1.13.0-beta")
	w.require("acme/dock", "> 2")
	w.wantIn(w.init(install.ProviderOptions{Upgrade: true}), "no release fits", "is 2.0.0")
	w.require("acme/pier", "> 2")
	w.wantIn(w.init(plain), "acme/pier was not found")

	w.write(files{"main.tf": `resource "terraform_data" "a" {}`})
	w.clean(w.init(plain))
	if locked, _ := w.installer().Locked(); len(locked) != 0 {
		t.Errorf("still locked: %v", locked)
	}
}

func TestLockFilesAreThePeersOwn(t *testing.T) {
	peers.Need(t)
	for peer, registry := range map[string]string{"tofu": addr.OpenTofuRegistry, "terraform": addr.TerraformRegistry} {
		t.Run(peer, func(t *testing.T) {
			w := newWorld(t)
			w.publish("dock", nil, "1.2.0", "1.3.0")
			w.require("acme/dock", "!= 1.3, < 2, ~> 1.2, >= 1.2, > 0.9-rc1, ~> 1.2.0, 1.2, <= 1.2, >=1.2.0, ~> 1")
			w.peer(peer, "init")
			theirs := w.read(lockfile.Name)
			w.wantPlugin("1.2.0")

			w.forget()
			w.clean(w.init(plain))
			if ours := w.read(lockfile.Name); ours != theirs {
				t.Errorf("init changed the lock file to:\n%s", ours)
			}

			w.forget()
			w.must(os.Remove(lockfile.Name))
			needs := w.needs(install.Required)
			needs[0].Known = registry
			_, diags := w.installer().Providers(t.Context(), needs, plain)
			w.clean(diags)
			if ours := w.read(lockfile.Name); strings.Replace(ours, "berth", peer, 1) != theirs {
				t.Errorf("berth wrote:\n%s\n%s wrote:\n%s", ours, peer, theirs)
			}
			w.wantIn(w.peer(peer, "init", "-lockfile=readonly"), "previously-installed")

			w.publish("pier", nil, "1.0.0")
			w.write(files{"child/main.tf": "terraform {\nrequired_providers {\npier = { source = \"acme/pier\" }\n}\n}", "call.tf": `module "c" { source = "./child" }`})
			w.clean(w.init(plain))
			w.wantIn(w.read(lockfile.Name), registry+"/acme/pier")
		})
	}
}

func TestOpenTofuRunsAPluginThatBerthInstalled(t *testing.T) {
	peers.Need(t)
	w := newWorld(t)
	w.settings(w.read(peers.CLIConfig()))
	w.write(files{"main.tf": `resource "null_resource" "a" {}`})
	w.clean(w.init(plain))
	w.wantIn(w.peer("tofu", "plan"), "1 to add")
}

func TestAPackageThatFailsACheckIsNotInstalled(t *testing.T) {
	const base = "/files/dock/1.0.0/"
	for want, spoil := range map[string]func(*world){
		"damaged or has been altered": func(w *world) { w.serve(base+source.ThisPlatform+".zip", w.pluginZip("dock", "1.0.0", "other")) },
		"does not hold the one": func(w *world) {
			w.publish("dock", func(b map[string]any) { b["shasum"] = strings.Repeat("0", 64) }, "1.0.0")
		},
		"not signed with a valid key": func(w *world) { w.serve(base+"sums.sig", w.sign(w.key, []byte("something else"))) },
		"unknown entity":              func(w *world) { w.serve(base+"sums.sig", w.sign(newKey(w.T), nil)) },
		"speaks plugin protocol 4.0": func(w *world) {
			w.publish("dock", func(b map[string]any) { b["protocols"] = []string{"4.0"} }, "1.0.0")
		},
		"not an HTTP URL": func(w *world) { w.publish("dock", func(b map[string]any) { b["download_url"] = "file:///a" }, "1.0.0") },
		"404 Not Found":   func(w *world) { w.handle(base+source.ThisPlatform+".zip", nil) },
		"has a checksum that is not in": func(w *world) {
			w.write(files{lockfile.Name: "provider \"registry.opentofu.org/acme/dock\" {\nversion = \"1.0.0\"\nhashes = [\"h1:other\"]\n}\n"})
		},
		"the registry lists": func(w *world) {
			w.require("registry.terraform.io/acme/dock", "1.0.0")
			w.publish("dock", func(b map[string]any) { delete(b, "signing_keys") }, "1.0.0")
		},
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t)
			w.publish("dock", nil, "1.0.0")
			w.require("acme/dock", "1.0.0")
			spoil(w)
			before, diags := w.read(lockfile.Name), w.init(plain)
			w.wantIn(diags, want)
			left, _ := filepath.Glob(".terraform/providers/*/*/*/*/*")
			if left != nil || w.read(lockfile.Name) != before || strings.Contains(diags.Error(), "hush") {
				t.Errorf("left %v after: %v", left, diags)
			}
		})
	}
}

func TestOpenTofusRegistryMayLackAKey(t *testing.T) {
	w := newWorld(t)
	w.publish("dock", func(b map[string]any) { delete(b, "signing_keys") }, "1.0.0")
	w.require("acme/dock", "1.0.0")
	w.clean(w.init(plain))
	w.wantIn(w.said, "(verified checksum)")
	w.forget()
	t.Setenv("OPENTOFU_ENFORCE_GPG_VALIDATION", "true")
	w.wantIn(w.init(plain), "not signed")
}

func TestLocateNoticesAChangedPlugin(t *testing.T) {
	w := newWorld(t)
	w.publish("dock", nil, "1.0.0")
	w.require("acme/dock", "1.0.0")
	w.clean(w.init(plain))
	executable, _, err := w.installer().Locate(w.needs(0)[0].Requirement)
	w.must(err)
	w.write(files{executable: "something else"})
	w.wantIn(w.plugin(), "has a checksum that is not in")
	w.clean(w.init(plain))
	w.wantPlugin("1.0.0")
}

func TestReadonlyNeverWrites(t *testing.T) {
	w := newWorld(t)
	readonly := install.ProviderOptions{Readonly: true}
	w.publish("dock", nil, "1.0.0")
	w.require("acme/dock", "1.0.0")
	w.wantIn(w.init(readonly), "has no entry")
	w.wantIn(w.init(install.ProviderOptions{Readonly: true, Upgrade: true}), "forbids")

	// With only the archive's hash in the lock, Locate can pass only by remembering, not by reading the files again.
	w.clean(w.init(plain))
	var zipHashesOnly string
	for line := range strings.Lines(w.read(lockfile.Name)) {
		if !strings.Contains(line, "h1:") {
			zipHashesOnly += line
		}
	}
	w.write(files{lockfile.Name: zipHashesOnly})
	w.forget()
	if diags := w.init(readonly); len(diags) != 1 || diags.HasErrors() || w.read(lockfile.Name) != zipHashesOnly {
		t.Errorf("got %v", diags)
	}
	w.wantPlugin("1.0.0")
}

func TestAPluginThatMayNotBeNeeded(t *testing.T) {
	w := newWorld(t)
	w.require("acme/dock", "~> 9.0")
	lock := "provider \"registry.terraform.io/acme/dock\" {\n  version = \"9.1.0\"\n}\n"
	w.write(files{lockfile.Name: lock})
	_, diags := w.installer().Providers(t.Context(), w.needs(install.Unused), plain)
	w.clean(diags)
	w.wantRequests("", 0)
	if _, diags = w.installer().Providers(t.Context(), w.needs(install.Possible), plain); len(diags) != 1 || diags.HasErrors() || w.read(lockfile.Name) != lock {
		t.Errorf("got %v and the lock file:\n%s", diags, w.read(lockfile.Name))
	}
	w.publish("dock", nil, "9.1.0")
	_, diags = w.installer().Providers(t.Context(), w.needs(install.Possible), plain)
	w.clean(diags)
	w.wantPlugin("9.1.0")
}

func TestInstallationMethods(t *testing.T) {
	const inMirror = "/registry.opentofu.org/acme/dock/"
	unpacked := func(dir string) files {
		return files{dir + inMirror + "1.0.0/" + source.ThisPlatform + "/terraform-provider-dock": "1.0.0 for " + source.ThisPlatform}
	}
	methods := func(w *world, text string) { w.settings("provider_installation {\n" + text + "\n}") }
	network := func(w *world, hashes ...string) {
		w.serveJSON("/mirror"+inMirror+"index.json", map[string]any{"versions": map[string]files{"1.0.0": {}}})
		w.serveJSON("/mirror"+inMirror+"1.0.0.json", map[string]any{"archives": map[string]any{source.ThisPlatform: map[string]any{"url": "p.zip", "hashes": hashes}}})
		w.serve("/mirror"+inMirror+"p.zip", w.pluginZip("dock", "1.0.0", source.ThisPlatform))
		methods(w, `network_mirror { url = "`+w.tls.URL+`/mirror/" }`)
	}
	for name, c := range map[string]struct {
		prepare func(*world)
		dirs    []string
		want    string
	}{
		"implied folder": {prepare: func(w *world) { w.write(unpacked("terraform.d/plugins")) }, want: "1.0.0 for"},
		"plugin dir":     {prepare: func(w *world) { w.write(unpacked("own")) }, dirs: []string{"none", "own"}, want: "1.0.0 for"},
		"packed mirror": {want: "1.0.0 for", prepare: func(w *world) {
			w.write(files{"m" + inMirror + "terraform-provider-dock_1.0.0_" + source.ThisPlatform + ".zip": string(w.pluginZip("dock", "1.0.0", source.ThisPlatform))})
			methods(w, "filesystem_mirror { path = \"m\" }\ndirect { exclude = [\"acme/*\"] }")
		}},
		"newest of all methods": {want: "2.0.0 for", prepare: func(w *world) {
			w.write(unpacked("m"))
			methods(w, "filesystem_mirror { path = \"m\" }\ndirect {}")
		}},
		"dev override": {want: "local build", prepare: func(w *world) {
			w.write(files{"dev/terraform-provider-dock": "local build"})
			methods(w, `dev_overrides { "acme/dock" = "dev" }`)
		}},
		"network mirror": {want: "1.0.0 for", prepare: func(w *world) {
			w.write(files{"h/terraform-provider-dock_v1.0.0": "1.0.0 for " + source.ThisPlatform, "h/docs/LICENSE": "text"})
			hash, err := digest.Contents("h")
			w.must(err)
			network(w, hash)
		}},
		"wrong hash":   {prepare: func(w *world) { network(w, "h1:other") }, want: "has been altered"},
		"plain mirror": {prepare: func(w *world) { methods(w, `network_mirror { url = "`+w.plain.URL+`" }`) }, want: "must start with https"},
		"no method":    {prepare: func(w *world) { methods(w, `direct { include = ["example.com/*/*"] }`) }, want: "no method"},
		"oci":          {prepare: func(w *world) { methods(w, `oci_mirror { repository_template = "a" }`) }, want: "does not support oci_mirror"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.publish("dock", nil, "2.0.0")
			w.require("acme/dock", ">= 1")
			c.prepare(w)
			if diags := w.init(install.ProviderOptions{PluginDirs: c.dirs}); diags != nil {
				w.wantIn(diags, c.want)
			} else {
				w.wantIn(w.plugin(), c.want)
			}
		})
	}
}

func TestThePluginCache(t *testing.T) {
	w := newWorld(t)
	t.Setenv("TF_PLUGIN_CACHE_DIR", t.TempDir())
	w.publish("dock", nil, "1.0.0")
	w.require("acme/dock", "1.0.0")
	again := func(downloads int) {
		t.Helper()
		w.forget()
		w.clean(w.init(plain))
		w.wantRequests(".zip", downloads)
		w.wantPlugin("1.0.0")
	}
	again(1)
	again(0)
	w.must(os.Remove(lockfile.Name))
	again(1) // Only the registry can give the lock file its hashes.
	w.must(os.Remove(lockfile.Name))
	t.Setenv("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE", "1")
	again(0)
}

func TestAPrivateRegistryGetsItsTokenAndNobodyElse(t *testing.T) {
	w := newWorld(t)
	host := strings.TrimPrefix(w.tls.URL, "https://")
	w.publish("dock", nil, "1.0.0")
	w.require(host+"/acme/dock", "1.0.0")
	var list http.HandlerFunc
	failures := []int{http.StatusUnauthorized, http.StatusServiceUnavailable}
	list = w.handle("/providers/acme/dock/versions", func(response http.ResponseWriter, request *http.Request) {
		if len(failures) == 0 {
			list(response, request)
			return
		}
		response.WriteHeader(failures[0])
		failures = failures[1:]
	})
	w.wantIn(w.init(plain), "401", "TF_TOKEN_127_0_0_1")

	w.settings(fmt.Sprintf("credentials %q { token = \"sesame\" }", host))
	w.asked()
	w.clean(w.init(plain))
	w.wantPlugin("1.0.0")
	for _, request := range w.asked() {
		if sent := request.Header.Get("Authorization") == "Bearer sesame"; sent == strings.HasPrefix(request.URL.Path, "/files/") {
			t.Errorf("%s: token sent: %t", request.URL, sent)
		}
	}
}

func TestLockAddsPlatformsAndInstallsNothing(t *testing.T) {
	w := newWorld(t)
	w.publish("dock", nil, "1.0.0")
	w.require("acme/dock", "1.0.0")
	w.write(files{lockfile.Name: "provider \"example.com/a/b\" {\nversion = \"1.0.0\"\n}\n"})
	lock := func(platforms ...string) error {
		_, diags := w.installer().Lock(t.Context(), w.needs(install.Required), install.LockOptions{Platforms: platforms})
		return errors.Join(diags.Errs()...)
	}
	w.wantIn(lock("../x"), "not a platform")
	w.wantIn(lock("aix_ppc64"), "no package of")
	w.must(lock(otherPlatform, source.ThisPlatform))
	if text := w.read(lockfile.Name); strings.Count(text, "h1:") != 2 || strings.Count(text, "zh:") != 2 || !strings.Contains(text, "example.com/a/b") {
		t.Errorf("got:\n%s", text)
	}
	w.wantIn(w.plugin(), "not installed")
}

func TestALockFileFromAnotherPlatformIsMendedAsAdvised(t *testing.T) {
	w := newWorld(t)
	w.publish("dock", nil, "1.0.0")
	w.require("acme/dock", "1.0.0")
	w.write(files{lockfile.Name: "provider \"registry.opentofu.org/acme/dock\" {\nversion = \"1.0.0\"\nhashes = [\"h1:other\"]\n}\n"})
	w.wantIn(w.init(plain), "berth providers lock")
	_, diags := w.installer().Lock(t.Context(), w.needs(install.Required), install.LockOptions{})
	w.clean(diags)
	w.clean(w.init(plain))
	w.wantPlugin("1.0.0")
}

func TestABadLockFileIsLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.require("acme/dock", "1.0.0")
	const entry = "provider \"registry.opentofu.org/acme/dock\" {\nversion = \"1.0.0\"\n}\n"
	for content, want := range map[string]string{
		"<<<<<<< HEAD\n": lockfile.Name + ":1",
		entry + entry:    "locked twice",
		strings.Replace(entry, "1.0.0", "../../x", 1):                 "not a version number",
		strings.Replace(entry, "1.0.0", "99999999999999999999999", 1): "too large",
		strings.Replace(entry, "registry.opentofu.org/", "", 1):       "not a full address",
		strings.Replace(entry, `"1.0.0"`, "null", 1):                  "null",
	} {
		w.write(files{lockfile.Name: content})
		w.wantIn(w.init(plain), want)
		if w.read(lockfile.Name) != content {
			t.Errorf("%q was overwritten", content)
		}
	}
}
