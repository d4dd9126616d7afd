package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/coffer-sync/coffer/bridge"
	"github.com/coffer-sync/coffer/engine"
)

// bridgeCommands start servers for the bridge, which end with the script.
var bridgeCommands = map[string]scriptCommand{
	// hub NAME: serve from that machine's vault at $HUB, and put the owner's token in the file $TOKEN.
	"hub": plain(1, func(ts *testscript.TestScript, args []string) {
		ctx, home := context.Background(), filepath.Join(ts.Getenv("WORK"), args[0])
		vault, err := engine.Open(ctx, engine.Options{Dir: filepath.Join(home, ".coffer"), Home: home})
		ts.Check(err)
		ts.Defer(func() { vault.Close() })
		server, err := bridge.OpenServer(ctx, vault, bridge.ServerOptions{Rate: -1})
		ts.Check(err)
		ts.Defer(func() { server.Close() })
		token, err := server.CreateToken(ctx, bridge.OwnerAccount, nil)
		ts.Check(err)
		ts.Setenv("TOKEN", filepath.Join(home, "token"))
		ts.Check(os.WriteFile(ts.Getenv("TOKEN"), []byte(token+"\r\n"), 0o600))
		serveHub(ts, server.Handler())
	}),

	// refusing-hub JSON: answer every request at $HUB with 422 and that body.
	"refusing-hub": plain(1, func(ts *testscript.TestScript, args []string) {
		serveHub(ts, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, args[0], http.StatusUnprocessableEntity) }))
	}),
}

func serveHub(ts *testscript.TestScript, handler http.Handler) {
	web := httptest.NewServer(handler)
	ts.Defer(web.Close)
	ts.Setenv("HUB", web.URL)
}
