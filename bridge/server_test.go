package bridge_test

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coffer-sync/coffer/bridge"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/wire"
	"github.com/coffer-sync/coffer/engine"
	"github.com/coffer-sync/coffer/internal/fault"
)

// loopbackTLS writes httptest's certificate to files, and returns a client that trusts it.
func loopbackTLS(t *testing.T) (bridge.ServerOptions, *http.Client) {
	donor, dir := httptest.NewTLSServer(nil), t.TempDir()
	defer donor.Close()
	opts := bridge.ServerOptions{Listen: "127.0.0.1:0", TLSCert: filepath.Join(dir, "cert"), TLSKey: filepath.Join(dir, "key")}
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	if err := errors.Join(err,
		os.WriteFile(opts.TLSCert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o600),
		os.WriteFile(opts.TLSKey, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600)); err != nil {
		t.Fatal(err)
	}
	return opts, donor.Client()
}

func TestServerIsManagedWhileItServesTLS(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	vault, err := engine.Open(t.Context(), engine.Options{Dir: t.TempDir(), Home: t.TempDir()})
	check(err)
	defer vault.Close()
	opts, client := loopbackTLS(t)
	server, err := bridge.OpenServer(t.Context(), vault, opts)
	check(err)
	defer server.Close()
	admin, err := bridge.OpenServer(t.Context(), vault, bridge.ServerOptions{})
	check(err)
	defer admin.Close()

	ctx, stop := context.WithCancel(t.Context())
	listening, ended := make(chan string, 1), make(chan error, 1)
	go func() {
		ended <- server.Serve(ctx, func(url string) { listening <- url })
		close(listening)
	}()
	defer func() {
		stop()
		check(<-ended)
	}()
	url := <-listening
	token, err := admin.CreateToken(ctx, "work", nil)
	check(err)
	ask := func(route wire.Route, body, answer any, want int) {
		t.Helper()
		content, err := json.Marshal(body)
		check(err)
		request, err := http.NewRequestWithContext(ctx, route.Method, url+wire.Base+route.Path, bytes.NewReader(content))
		check(err)
		request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
		response, err := client.Do(request)
		check(err)
		defer response.Body.Close()
		if check(json.NewDecoder(response.Body).Decode(answer)); response.StatusCode != want {
			t.Fatalf("%s: %d", route.Path, response.StatusCode)
		}
	}

	var state wire.State
	var impact wire.ModeImpact
	var refusal wire.Refusal
	ask(wire.GetState, nil, &state, 200)
	ask(wire.CheckMode, wire.ModeCheck{Mode: wire.ModeLocal}, &impact, 200)
	ask(wire.ChangeMode, wire.ModeChange{
		Operation: wire.Operation{Epoch: state.Epoch, OperationID: "purge"}, Mode: wire.ModeLocal, ExpectedState: state.StateVersion, Check: &impact.Check, ConfirmPurge: true,
	}, &refusal, 403)
	if _, err := admin.PendingPurge(ctx, bridge.OwnerAccount); err == nil || !strings.HasSuffix(fault.From(err).Hint, "confirm work") || !strings.HasPrefix(refusal.Confirmation.URL, "https://") {
		t.Errorf("the owner's purge: %v; work's: %+v", err, refusal.Confirmation)
	}
	purge, err := admin.PendingPurge(ctx, "work")
	check(err)
	check(admin.ConfirmPurge(ctx, purge))
	if ask(wire.GetState, nil, &state, 200); state.Mode != wire.ModeLocal {
		t.Errorf("after the purge: %+v", state)
	}
	_, err = admin.RevokeTokens(ctx, "work", "")
	check(err)
	ask(wire.GetState, nil, &refusal, 401)
}
