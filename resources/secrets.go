package resources

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/internal/fault"
	"github.com/coffer-sync/coffer/internal/names"
	"github.com/coffer-sync/coffer/internal/secret"
	"github.com/coffer-sync/coffer/resources/internal/value"
)

// SuggestedRef is the credential ref that coffer proposes for a secret of a resource.
func SuggestedRef(resource, key string) string {
	return resource + "/" + strings.ToLower(names.Tame(key))
}

// refuseSecrets keeps a plaintext secret out of a config or a patch, both of which reach
// the remote. What old already holds has been there, and does not block other edits.
func refuseSecrets(ref Ref, config, old Config) error {
	if ref.Kind != MCPServer {
		return refuseSecretSettings(ref.Name, config, old)
	}
	transport, before := config.Server().Transport, old.Server().Transport
	for _, part := range []struct {
		what        string
		now, before map[string]string
	}{{"variable", transport.Env, before.Env}, {"header", transport.Headers, before.Headers}} {
		for _, key := range slices.Sorted(maps.Keys(part.now)) {
			if text := part.now[key]; text != part.before[key] && secret.Is(key, text) {
				suggested := SuggestedRef(ref.Name, key)
				return errSecret("the "+part.what+" "+key).
					WithHint("store it with `coffer credentials set %s`, then use: --credential %s=%s (in a document: credential_refs)", suggested, key, suggested)
			}
		}
	}
	return refuseSecretTransport(transport, before)
}

func refuseSecretTransport(transport, before Transport) error {
	for key, ref := range transport.CredentialRefs {
		if secret.In(ref) {
			return errSecret("the credential ref of " + key).WithHint("give a name, and store the value under it: coffer credentials set NAME")
		}
	}
	if transport.URL != before.URL && secret.InURL(transport.URL) {
		return errSecret("part of the URL").WithHint("send it as a header instead: --credential Authorization=REF")
	}
	if i := secret.InArguments(transport.Args); i >= 0 && !slices.Contains(before.Args, transport.Args[i]) {
		return errSecret(fmt.Sprintf("argument %d", i+1)).
			WithHint(`pass it in a variable with --credential KEY=REF; if it must be an argument: --stdio "sh -c 'exec SERVER --key \"\$KEY\"'"`)
	}
	return nil
}

func refuseSecretSettings(owner string, config, old Config) (err error) {
	known := map[[2]string]bool{}
	value.MapText(value.Map(old), "", func(key, text string) string {
		known[[2]string{key, text}] = true
		return text
	})
	value.MapText(value.Map(config), "", func(key, text string) string {
		if !known[[2]string{key, text}] && secret.Is(key, text) && key != "skill_md_description" {
			key = strings.TrimSuffix(key, refSuffix)
			suggested := SuggestedRef(owner, key)
			err = errSecret(key).WithHint("store it with `coffer credentials set %s`, then set %s%s to %s", suggested, key, refSuffix, suggested)
		}
		return text
	})
	return err
}

func errSecret(what string) *fault.Error {
	return fault.New(fault.ConfigInvalid, "%s looks like a secret, and would reach the remote unencrypted", what)
}
