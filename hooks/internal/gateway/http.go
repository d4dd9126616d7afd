package gateway

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const maxRedirects = 10

func httpTransport(server Server) mcp.Transport {
	headers := http.Header{}
	for _, set := range []map[string]string{server.Config.Transport.Headers, server.Secrets} {
		for name, value := range set {
			headers.Set(name, value)
		}
	}
	return &mcp.StreamableClientTransport{
		Endpoint:   server.Config.Transport.URL,
		HTTPClient: &http.Client{Transport: withHeaders(headers), CheckRedirect: stayAtOrigin},
	}
}

// withHeaders adds its headers to every request.
type withHeaders http.Header

func (h withHeaders) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, values := range h {
		// Those that the protocol sets, such as Accept, go first.
		if request.Header.Get(name) == "" {
			request.Header[name] = values
		}
	}
	return http.DefaultTransport.RoundTrip(request)
}

// stayAtOrigin keeps the credentials, which every request gets, from another host or plain HTTP.
func stayAtOrigin(next *http.Request, earlier []*http.Request) error {
	if first := earlier[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
		return fmt.Errorf("it redirects to %s://%s, which is not the address it was registered with", next.URL.Scheme, next.URL.Host)
	}
	if len(earlier) >= maxRedirects {
		return errors.New("it redirects too often")
	}
	return nil
}
