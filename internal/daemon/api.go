package daemon

import (
	"bytes"
	_ "embed" // for the OpenAPI file
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/coffer-sync/coffer/engine"
	"github.com/coffer-sync/coffer/internal/daemon/web"
	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/resources"
)

const (
	apiPrefix    = "/api/v1"
	maxBodyBytes = resources.MaxDocumentBytes
	// sessionRoute is the one route that needs no token: it is how a browser gets it.
	sessionRoute = "POST /session"
)

//go:embed openapi.yaml
var openAPI []byte

type api struct {
	vault   *engine.Vault
	token   string
	stop    func()
	tickets tickets
}

// endpoint answers a request with a value for JSON.
type endpoint func(*http.Request) (any, error)

// withStatus is an endpoint's answer when that is not plain success.
type withStatus struct {
	code int
	body any
}

// Handler serves a vault's API and web pages to whoever has the token.
func Handler(vault *engine.Vault, token string) http.Handler {
	return (&api{vault: vault, token: token, stop: func() {}}).handler()
}

func (a *api) routes() map[string]endpoint {
	return map[string]endpoint{
		"GET /sync/config":                     a.getConfig,
		"PUT /sync/config":                     withBody(a.putConfig),
		"GET /sync/status":                     a.getStatus,
		"POST /sync/run":                       withBody(a.run),
		"POST /sync/resolve":                   withBody(a.resolve),
		"GET /sync/log":                        a.getLog,
		"GET /sync/conflicts":                  a.listConflicts,
		"POST /sync/restore":                   withBody(a.restore),
		"POST /sync/undo":                      withBody(a.undo),
		"GET /sync/machines":                   a.listMachines,
		"PUT /sync/machine":                    withBody(a.renameMachine),
		"GET /sync/overrides":                  a.listOverrides,
		"PUT /sync/overrides/{kind}/{name}":    a.putOverride,
		"DELETE /sync/overrides/{kind}/{name}": a.deleteOverride,
		"POST /sync/key/export":                withBody(a.exportKey),
		"POST /sync/key/import":                withBody(a.importKey),
		"GET /sync/key/fingerprint":            a.getFingerprint,
		"GET /machines":                        a.listMachines,
		"GET /machines/{id}/slice":             a.getSlice,
		"GET /resources":                       a.listResources,
		"POST /resources":                      a.createResource,
		"GET /resources/{kind}/{name}":         a.getResource,
		"PATCH /resources/{kind}/{name}":       a.patchResource,
		"DELETE /resources/{kind}/{name}":      a.deleteResource,
		"GET /resources/{kind}/{name}/scope":   a.getScope,
		"PUT /resources/{kind}/{name}/scope":   withBody(a.putScope),
		"POST /daemon/stop":                    a.stopDaemon,
		"POST /tickets":                        a.issueTicket,
		sessionRoute:                           withBody(a.redeemTicket),
	}
}

func (a *api) handler() http.Handler {
	private, public := http.NewServeMux(), http.NewServeMux()
	for route, answer := range a.routes() {
		mux := private
		if route == sessionRoute {
			mux = public
		}
		mux.Handle(strings.Replace(route, " ", " "+apiPrefix, 1), answer)
	}
	private.HandleFunc("GET "+apiPrefix+"/openapi.yaml", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/yaml")
		_, _ = w.Write(openAPI) // the client has gone
	})
	private.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		refuse(w, fault.New(fault.NotFound, "there is no route %s %s", r.Method, r.URL.Path).WithHint("see %s/openapi.yaml", apiPrefix))
	})
	public.Handle("/api/", a.authenticated(private))
	public.Handle("/", web.Handler())
	return guard(public)
}

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength > maxBodyBytes {
		refuse(w, errTooLarge())
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
	answer, err := e(r)
	if err != nil {
		refuse(w, err)
	} else if special, ok := answer.(withStatus); ok {
		reply(w, special.code, special.body)
	} else {
		reply(w, http.StatusOK, answer)
	}
}

func readBody(r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(r.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, errTooLarge()
	}
	return bytes.TrimPrefix(body, []byte("\ufeff")), err
}

func errTooLarge() error {
	return fault.New(fault.TooLarge, "the body is larger than %d MiB", maxBodyBytes>>20).WithHint("send less")
}

// withBody reads a request's JSON, which may be left out. An unknown field is refused, as it is most likely a misspelt one.
func withBody[T any](answer func(*http.Request, T) (any, error)) endpoint {
	return func(r *http.Request) (any, error) {
		var request T
		body, err := readBody(r)
		if err != nil {
			return nil, err
		}
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&request); err != nil && !errors.Is(err, io.EOF) {
			return nil, errBadBody("%s", strings.TrimPrefix(err.Error(), "json: "))
		} else if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
			return nil, errBadBody("it holds more than one value")
		}
		return answer(r, request)
	}
}

func errBadBody(format string, args ...any) error {
	return fault.New(fault.ConfigInvalid, "the body is refused: "+format, args...).WithHint("see %s/openapi.yaml", apiPrefix)
}

func reply(w http.ResponseWriter, code int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}

func refuse(w http.ResponseWriter, err error) {
	failure := fault.From(err)
	reply(w, statusOf(failure.Code), failure.Envelope())
}

func statusOf(code fault.Code) int {
	switch code {
	case fault.Unauthenticated:
		return http.StatusUnauthorized
	case fault.Forbidden:
		return http.StatusForbidden
	case fault.NotFound, fault.MachineNotFound, fault.ResourceNotFound, fault.CredentialNotFound:
		return http.StatusNotFound
	case fault.NotConfigured, fault.InProgress, fault.Conflict, fault.WorkspaceTooNew, fault.ResourceExists, fault.Quarantined:
		return http.StatusConflict
	case fault.TooLarge:
		return http.StatusRequestEntityTooLarge
	case fault.RemoteUnreachable, fault.RemoteInvalid, fault.MasterKeyInvalid, fault.ScopeInvalid, fault.ConfigInvalid, fault.Usage:
		return http.StatusUnprocessableEntity
	case fault.GitFailed:
		return http.StatusBadGateway
	case fault.CredentialLocked:
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

func (a *api) stopDaemon(*http.Request) (any, error) {
	a.stop()
	return struct{}{}, nil
}
