package wire_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/gowebpki/jcs"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/conformance"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/object"
	"github.com/coffer-sync/coffer/bridge/internal/knowledge/wire"
	"github.com/coffer-sync/coffer/internal/testenv"
)

func TestRequestHash(t *testing.T) {
	const session = "11111111-1111-4111-8111-111111111111"
	body := []byte(`{"operation_id": "op-1", "epoch": "22222222-2222-4222-8222-222222222222"}`)
	if got, err := wire.RequestHash(wire.SendAbort, session, body); err != nil || got != "58b22f01a1f08d8788bece45cd7f22015c01efadc0c2f40d1d3eb274ca3dcf50" {
		t.Errorf("an abort hashes to %s, %v", got, err)
	}
	want := object.Sum([]byte(`{"batch":{},"path":"/api/sync/v1/sessions/{id}/upload","session":"s"}`))
	if got, err := wire.RequestHash(wire.SendUpload, "s", []byte(`{}`)); err != nil || got != want {
		t.Errorf("an upload hashes to %s, %v", got, err)
	}
}

func TestUploadHashIsTheRequestHash(t *testing.T) {
	upload := wire.Upload{Schema: wire.UploadSchema, Operation: wire.Operation{Epoch: "e", OperationID: "op"}}
	for _, content := range []string{"a", "\xff\xfe\xfb\xef", ""} {
		upload.Objects = append(upload.Objects, wire.Parcel{ID: object.Sum([]byte(content)), Canonical: []byte(content)})
		body, err := json.Marshal(upload)
		if err != nil {
			t.Fatal(err)
		}
		if want, err := wire.RequestHash(wire.SendUpload, "s", body); err != nil || wire.UploadHash("s", upload) != want {
			t.Errorf("%s hashes otherwise: %v", body, err)
		}
	}
}

// Requests are hashed in plain RFC 8785. Objects have their text normalised first, which changes two of its examples.
func TestRFC8785Vectors(t *testing.T) {
	folder := testenv.Shared(t, "vectors/jcs")
	for name, normal := range map[string]bool{"arrays": true, "french": true, "structures": true, "values": true, "unicode": false, "weird": false} {
		input, err := os.ReadFile(filepath.Join(folder, "input", name+".json"))
		if err != nil {
			t.Fatal(err)
		}
		want, err := os.ReadFile(filepath.Join(folder, "output", name+".json"))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := jcs.Transform(input); err != nil || string(got) != string(want) {
			t.Errorf("%s: %s, %v", name, got, err)
		}
		if got, err := wire.RequestHash(wire.ChangeMode, "", input); err != nil || got != object.Sum(fmt.Appendf(nil, `{"path":"/api/sync/v1/mode","request":%s}`, want)) {
			t.Errorf("%s as a request: %s, %v", name, got, err)
		}
		if got, err := object.Canonicalize(input); normal && (err != nil || string(got) != string(want)) {
			t.Errorf("%s as an object: %s, %v", name, got, err)
		}
	}
}

func TestRoutesAreThePublishedOnes(t *testing.T) {
	published := conformance.Vector[struct{ Routes map[string]wire.Route }](t, "http").Routes
	if len(published) != len(wire.Routes()) {
		t.Errorf("%d routes are published", len(published))
	}
	for name, want := range published {
		want.Path = strings.TrimPrefix(want.Path, wire.Base)
		route, id, _ := wire.Match(strings.Replace(want.Path, "{id}", "x", 1))
		if route != want || (id == "x") != strings.Contains(want.Path, "{id}") {
			t.Errorf("%s matches %v with the id %q", name, route, id)
		}
	}
	for _, path := range []string{"", "/state/", "/states", "/operations/", "/operations/a/b", "/sessions//upload", "/sessions/upload"} {
		if route, _, found := wire.Match(path); found {
			t.Errorf("%q matches %v", path, route)
		}
	}
}

func TestErrorVectors(t *testing.T) {
	for _, c := range conformance.Vector[struct {
		Errors []struct {
			Body         json.RawMessage
			ServerOutput bool `json:"server_output"`
		}
	}](t, "errors").Errors {
		var refusal wire.Refusal
		var members map[string]any
		if err := json.Unmarshal(c.Body, &refusal); err != nil {
			t.Fatal(err)
		} else if err := json.Unmarshal(c.Body, &members); err != nil {
			t.Fatal(err)
		}
		detail, _ := members["detail"].(string)
		if members["code"] != string(wire.CodeOf(fmt.Errorf("wrapped: %w", &refusal))) || !strings.Contains(refusal.Error(), detail) ||
			(members["confirmation"] == nil) != (refusal.Confirmation == nil) {
			t.Errorf("%s is read as %+v", c.Body, refusal)
		}
		if err := conformance.Load(t).Validate("personal-sync-error", c.Body); (err == nil) != c.ServerOutput {
			t.Errorf("%s: %v", c.Body, err)
		}
	}
}

func TestDiscoveryVectors(t *testing.T) {
	for _, name := range []string{"discovery", "discovery-all-capabilities"} {
		want := conformance.Vector[map[string]any](t, name)
		delete(want, "mcp") // optional, and not coffer's concern
		written, err := json.Marshal(conformance.Vector[wire.Discovery](t, name))
		var got map[string]any
		if err != nil || json.Unmarshal(written, &got) != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s is written as %s, %v", name, written, err)
		}
	}
}
