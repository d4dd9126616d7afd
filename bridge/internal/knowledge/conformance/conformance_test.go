package conformance

import (
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/wire"
)

type complaints struct {
	testing.TB
	count int
}

func (c *complaints) Errorf(string, ...any) { c.count++ }

func TestCheckNoticesWhatBreaksASchema(t *testing.T) {
	const epoch = `"22222222-2222-4222-8222-222222222222"`
	const wanted = `{"epoch":` + epoch + `,"objects":[]}`
	notAnObject := `{"id":"` + strings.Repeat("a", 64) + `","bytes_base64":"` + base64.StdEncoding.EncodeToString([]byte(`{}`)) + `"}`
	for _, c := range []struct {
		path, request, answer string
		status, complaints    int
	}{
		{"/sessions/s/missing", wanted, `{"missing":[]}`, 200, 0},
		{"/sessions/s/missing", wanted, `{"missing":null}`, 200, 1},
		{"/sessions/s/missing", `{}`, `{"missing":[]}`, 200, 1},
		{"/sessions/s/missing", `{}`, `{"code":"SYNC_OBJECT_INVALID"}`, 422, 0},
		{"/sessions/s/missing", `{}`, `{"error":"no"}`, 422, 1},
		{"/sessions/s/download", wanted, `{"objects":[` + notAnObject + `],"missing":[]}`, 200, 1},
		{"/operations/op", ``, `{}`, 200, 1},
	} {
		heard := &complaints{TB: t}
		Check(heard, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			w.Header().Set("Content-Type", "application/json; charset=utf-8")
			w.Header().Set("Cache-Control", "no-store")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.answer)
		})).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, wire.Base+c.path, strings.NewReader(c.request)))
		if heard.count != c.complaints {
			t.Errorf("%+v: %d complaints", c, heard.count)
		}
	}
}
