package server

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"strings"

	"github.com/coffer-sync/coffer/bridge/internal/knowledge/wire"
)

// cursor signs a position in the list that a call asks for. The key is one account's for one
// epoch, and the list is a session's or an operation's, so the cursor opens nothing else.
func (t *txn) cursor(list wire.Route, id, position string) *string {
	mac := hmac.New(sha256.New, []byte(t.cursorKey))
	mac.Write([]byte(list.Path + "\n" + id + "\n" + position))
	return new(position + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil)))
}

// position reads the cursor of a call. Without one it is empty.
func (t *txn) position(c *call) (string, error) {
	if !c.request.URL.Query().Has("cursor") {
		return "", nil
	}
	position, _, _ := strings.Cut(c.query("cursor"), ".")
	if !hmac.Equal([]byte(c.query("cursor")), []byte(*t.cursor(c.route, c.id, position))) {
		return "", refuse(wire.Unavailable)
	}
	return position, nil
}
