// Package http keeps state behind a URL, with the protocol that Terraform's http backend speaks.
package http

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"github.com/zclconf/go-cty/cty"

	"berth/internal/backend"
	"berth/internal/base/notice"
	"berth/internal/lang/schema"
)

// Schema is the shape of the backend's block.
func Schema() *schema.Block {
	block := backend.Declare(map[string]cty.Type{
		`address update_method lock_address lock_method unlock_address unlock_method username password
		client_ca_certificate_pem client_certificate_pem client_private_key_pem`: cty.String,
		"skip_cert_verification": cty.Bool, "retry_max retry_wait_min retry_wait_max": cty.Number, "headers": cty.Map(cty.String),
	})
	for _, name := range []string{"password", "client_private_key_pem", "headers"} {
		block.Attributes[name].Sensitive = true
	}
	return block
}

// Open checks the arguments. Each may also come from its TF_HTTP_ variable.
func Open(a backend.Arguments, notify *notice.Board) (*Backend, error) {
	setting := func(name string) string { return a.Text(name, "TF_HTTP_"+strings.ToUpper(name)) }
	var failures []error
	number := func(name string, fallback int) int {
		if n, set := a.Number(name); set {
			return n
		}
		n, err := strconv.Atoi(cmp.Or(a.Env.Get("TF_HTTP_"+strings.ToUpper(name)), strconv.Itoa(fallback)))
		failures = append(failures, err)
		return n
	}
	endpoint := func(name, method, usual string) call {
		parsed, err := url.Parse(setting(name))
		if setting(name) == "" && name != "address" {
			return call{}
		} else if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" {
			failures = append(failures, fmt.Errorf("%s must be an http or https URL", name))
		}
		return call{cmp.Or(setting(method), usual), parsed}
	}
	b := &Backend{
		update: endpoint("address", "update_method", http.MethodPost),
		lock:   endpoint("lock_address", "lock_method", "LOCK"), unlock: endpoint("unlock_address", "unlock_method", "UNLOCK"),
		username: setting("username"), password: setting("password"), headers: a.Map("headers"), client: retryablehttp.NewClient(),
	}
	b.client.Logger, b.client.ErrorHandler, b.client.RetryMax = nil, retryablehttp.PassthroughErrorHandler, number("retry_max", 2)
	b.client.RetryWaitMin = time.Duration(number("retry_wait_min", 1)) * time.Second
	b.client.RetryWaitMax = time.Duration(number("retry_wait_max", 30)) * time.Second
	b.client.Backoff = func(shortest, longest time.Duration, attempt int, answer *http.Response) time.Duration {
		reason := "no answer"
		if answer != nil {
			reason = fmt.Sprintf("the server answered HTTP %d", answer.StatusCode)
		}
		notify.Retrying("the http backend", reason)
		return retryablehttp.DefaultBackoff(shortest, longest, attempt, answer)
	}
	secure, err := tlsConfig(a.Flag("skip_cert_verification"), setting("client_ca_certificate_pem"),
		setting("client_certificate_pem"), setting("client_private_key_pem"))
	b.client.HTTPClient = &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment,
		TLSClientConfig: secure, ResponseHeaderTimeout: 5 * time.Minute}}
	return b, errors.Join(append(failures, err)...)
}

func tlsConfig(insecure bool, authority, certificate, key string) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: insecure}
	if authority != "" {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM([]byte(authority)) {
			return nil, errors.New("client_ca_certificate_pem holds no certificate")
		}
	}
	if certificate != "" || key != "" {
		pair, err := tls.X509KeyPair([]byte(certificate), []byte(key))
		if err != nil {
			return nil, fmt.Errorf("client_certificate_pem and client_private_key_pem are not a pair: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
