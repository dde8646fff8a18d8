package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/apparentlymart/go-versions/versions"
	tfaddr "github.com/hashicorp/terraform-registry-address"

	"berth/internal/base/environ"
	"berth/internal/install/registry"
	"berth/internal/lang/addr"
)

// Origin is the registry that a provider's own address names.
type Origin struct {
	Env     environ.Env
	Client  *registry.Client
	Retries int
}

func (Origin) String() string { return "its registry" }

func (o Origin) get(ctx context.Context, provider tfaddr.Provider, document any, rest ...string) (registry.Answer, error) {
	base, err := o.Client.Service(ctx, provider.Hostname, "providers.v1")
	if err != nil {
		return registry.Answer{}, err
	}
	answer, err := o.Client.GetJSON(ctx, provider.Hostname, base.JoinPath(provider.Namespace, provider.Type).JoinPath(rest...), document)
	return answer, absence(err)
}

// Versions lists the registry's versions of a provider.
func (o Origin) Versions(ctx context.Context, provider tfaddr.Provider) (list []versions.Version, err error) {
	var document struct{ Versions []struct{ Version string } }
	_, err = o.get(ctx, provider, &document, "versions")
	for _, entry := range document.Versions {
		list = appendVersion(list, entry.Version)
	}
	return list, err
}

// build is a registry's description of one package.
type build struct {
	Protocols   []string `json:"protocols"`
	Filename    string   `json:"filename"`
	DownloadURL string   `json:"download_url"`
	Sum         string   `json:"shasum"`
	SumsURL     string   `json:"shasums_url"`
	SignedURL   string   `json:"shasums_signature_url"`
	SigningKeys struct {
		Keys []struct {
			Armor string `json:"ascii_armor"`
		} `json:"gpg_public_keys"`
	} `json:"signing_keys"`
}

// Package checks the chain from the signing key to the hash that the package must have.
func (o Origin) Package(ctx context.Context, provider tfaddr.Provider, version versions.Version, platform string) (Package, error) {
	system, architecture, _ := strings.Cut(platform, "_")
	var b build
	answer, err := o.get(ctx, provider, &b, version.String(), "download", system, architecture)
	if err != nil {
		return Package{}, err
	}
	if len(b.Protocols) > 0 && !slices.ContainsFunc(b.Protocols, spokenProtocol.MatchString) {
		return Package{}, fmt.Errorf("version %s speaks plugin protocol %s, and berth speaks 5 and 6; choose another version",
			version, strings.Join(b.Protocols, ", "))
	}
	pkg := Package{Retries: o.Retries, Expected: []string{"zh:" + strings.ToLower(b.Sum)}}
	if pkg.URL, err = answer.Resolve(b.DownloadURL); err != nil {
		return Package{}, err
	}
	sums, err := o.document(ctx, answer, b.SumsURL)
	if err != nil {
		return Package{}, err
	}
	if pkg.Siblings, err = b.hashesIn(sums); err != nil {
		return Package{}, err
	}
	// OpenTofu's registry lacks the keys of many providers, and OpenTofu installs those unsigned.
	if len(b.SigningKeys.Keys) == 0 && provider.Hostname == addr.OpenTofuRegistry && o.Env.Get("OPENTOFU_ENFORCE_GPG_VALIDATION") != "true" {
		return pkg, nil
	}
	signature, err := o.document(ctx, answer, b.SignedURL)
	if err != nil {
		return Package{}, err
	}
	pkg.Signer, err = b.signer(sums, signature, o.Env.Get("OPENTOFU_ENFORCE_GPG_EXPIRATION") == "true")
	return pkg, err
}

func (o Origin) document(ctx context.Context, from registry.Answer, reference string) ([]byte, error) {
	location, err := from.Resolve(reference)
	if err != nil {
		return nil, err
	}
	answer, err := o.Client.Get(ctx, "", location)
	return answer.Body, err
}

var (
	spokenProtocol = regexp.MustCompile(`^[56](\.|$)`)
	sumLine        = regexp.MustCompile(`(?m)^([0-9a-fA-F]{64})[ \t]+\*?(\S+)`)
)

func (b build) hashesIn(sums []byte) (hashes []string, err error) {
	listed := false
	for _, line := range sumLine.FindAllStringSubmatch(string(sums), -1) {
		hashes = append(hashes, "zh:"+strings.ToLower(line[1]))
		listed = listed || line[2] == b.Filename && strings.EqualFold(line[1], b.Sum)
	}
	if !listed {
		return nil, fmt.Errorf("the author's list of checksums does not hold the one that the registry gives for %q", b.Filename)
	}
	return hashes, nil
}

func (b build) signer(sums, signature []byte, refuseExpired bool) (string, error) {
	var ring openpgp.EntityList
	for _, key := range b.SigningKeys.Keys {
		keys, err := openpgp.ReadArmoredKeyRing(strings.NewReader(key.Armor))
		if err != nil {
			return "", fmt.Errorf("the registry's signing key cannot be read: %w", err)
		}
		ring = append(ring, keys...)
	}
	signer, err := openpgp.CheckDetachedSignature(ring, bytes.NewReader(sums), bytes.NewReader(signature), nil)
	// Expiry is reported only for a signature that is otherwise right. Old releases outlive their keys.
	expired := errors.Is(err, pgperrors.ErrKeyExpired) || errors.Is(err, pgperrors.ErrSignatureExpired)
	if signer == nil || err != nil && (!expired || refuseExpired) {
		return "", fmt.Errorf("the checksums are not signed with a valid key that the registry lists: %w", err)
	}
	return signer.PrimaryKey.KeyIdString(), nil
}
