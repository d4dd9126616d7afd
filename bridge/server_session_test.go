package bridge_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coffer-sync/coffer/bridge"
	"github.com/coffer-sync/coffer/internal/testenv"
)

func records(ids ...string) (list []object) {
	for _, id := range ids {
		list = append(list, object{"session": "s", "id": id, "seq": 1, "device": "d", "at": 1, "body": id})
	}
	return list
}

func numbered(format string, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprintf(format, i))
	}
	return names
}

func (c caller) push(ids ...string) reply {
	return c.send("/v1/push", object{"project": "p", "records": records(ids...)})
}

func (c caller) pushMetadata(sessions ...object) reply {
	return c.send("/v1/push", object{"project": "p", "sessions": sessions})
}

func (c caller) pull(query string) reply { return c.send("/v1/pull?project=p&"+query, nil) }

func TestOnlyHealthNeedsNoToken(t *testing.T) {
	stranger := caller{site: newSite(t), token: "coffer_wrong"}
	if health := stranger.send("/v1/health", nil).is(200, "@this", `{"ok":true}`); health.header.Get("Content-Type") != "application/json" {
		t.Error(health.header)
	}
	for path, body := range map[string]any{
		"/v1/projects": nil, "/v1/pull?project=p": nil, "/v1/push": "{}", "/api/brain/sync": "{}",
		"/v1/memory/identity": "{}", "/v1/memory/snapshot": "{}", "/v1/memory/commit": "{}",
	} {
		for _, header := range []string{"", "Bearer coffer_wrong"} {
			if r := stranger.send(path, body, "Authorization", header).is(401); r.header.Get("WWW-Authenticate") != "Bearer" || r.at("error") == "" {
				t.Errorf("%s: %v %s", path, r.header, r.body)
			}
		}
		stranger.as("owner").send(path, body, "Origin", "https://example.com").is(403)
	}
}

func TestAccountsAndTeamsHaveFeedsOfTheirOwn(t *testing.T) {
	s := newSite(t)
	first, second, namesake := s.as("first", "red"), s.as("second", "red"), s.as("red")
	first.push("mine").is(200)
	second.pull("").is(200, "records", "[]", "cursor", "0")
	second.send("/v1/projects", nil).is(200, "projects", "[]")

	first.send("/v1/push", object{"project": "p", "team": "red", "records": records("ours")}).is(200, "cursor", "1")
	second.pull("team=red").is(200, "records.#.id", `["ours"]`)
	second.send("/v1/projects?team=red", nil).is(200, "projects", `["p"]`)
	first.pull("").is(200, "records.#.id", `["mine"]`)
	namesake.pull("").is(200, "records", "[]")
	for _, team := range []string{"red", "unknown", ""} {
		namesake.pull("team=" + team).is(403)
		namesake.send("/v1/projects?team="+team, nil).is(403)
		namesake.send("/v1/push", object{"project": "p", "team": team, "records": records("x")}).is(403)
	}
	namesake.send("/v1/projects", nil).is(200, "projects", "[]")
}

func TestRepeatedPushAddsNothing(t *testing.T) {
	c := newSite(t).as("owner")
	c.push("a", "b", "a").is(200, "cursor", "2", "accepted", "2")
	c.push("a", "b").is(200, "cursor", "2", "accepted", "0")
	for _, step := range [][3]int{{1, 50, 1}, {1, 50, 0}, {1, 49, 0}, {0, 99, 0}, {1, 51, 1}, {2, 1, 1}} {
		c.pushMetadata(object{"id": "s", "gen": step[0], "updatedAt": step[1], "body": 1}).is(200, "accepted", fmt.Sprint(step[2]))
	}
	c.pull("").is(200, "sessions.#.updatedAt", "[50,51,1]", "cursor", "5")
	const alike = `{"session":%q,"id":"%s","seq":1,"device":"","at":1,"body":0}`
	c.send("/v1/push", `{"project":"p","records":[`+fmt.Sprintf(alike+","+alike+","+alike+","+alike, "s", `\ud800`, "s", `\ud801`, "t", "a", "s", `\u0061`)+`]}`).is(200, "accepted", "3")
}

func TestPullIsOrderedAndPaged(t *testing.T) {
	c := newSite(t).as("owner")
	c.push(numbered("%d", 500)...).is(200)
	c.send("/v1/push", object{"project": "other", "records": records("x")}).is(200, "cursor", "1")
	c.push("last").is(200, "cursor", "501")
	c.pull("since=0&limit=9999").is(200, "records.#", "500", "records.499.id", "499", "more", "true", "cursor", "500")
	c.pull("since=2&limit=0").is(200, "records.#.id", `["2"]`, "cursor", "3")
	c.pull("since=499&limit=2").is(200, "records.#.id", `["499","last"]`, "more", "false")
	c.pull("since=900&wait=0.01").is(200, "records", "[]", "cursor", "900", "more", "false")

	large := records("large", "larger")
	large[0]["body"], large[1]["body"] = strings.Repeat("x", 600<<10), strings.Repeat("x", 1100<<10)
	c.send("/v1/push", object{"project": "p", "records": large}).is(200)
	c.pull("since=501").is(200, "records.#.id", `["large"]`, "more", "true")
	c.pull("since=502").is(200, "records.#.id", `["larger"]`, "more", "false")
}

// longPolls starts more polls than the database has connections, and gives them time to begin waiting.
func (c caller) longPolls(since int) (each func(func(reply))) {
	const polls = 20
	replies := make(chan reply, polls)
	for range polls {
		go func() { replies <- c.pull(fmt.Sprint("wait=30&since=", since)) }()
	}
	c.pull(fmt.Sprint("wait=0.3&since=", since)).is(200, "records", "[]")
	return func(check func(reply)) {
		for range polls {
			check(<-replies)
		}
	}
}

func TestLongPollEndsWithNewsARevocationOrTheServer(t *testing.T) {
	s := newSiteWith(t, bridge.ServerOptions{Rate: 1})
	c := s.as("owner")
	each := c.longPolls(0)
	c.push("a").is(200)
	each(func(r reply) { r.is(200, "records.#.id", `["a"]`) })

	each = c.longPolls(1)
	_, err := s.server.RevokeTokens(t.Context(), "owner", "")
	s.check(err)
	c = s.as("owner")
	c.push("b").is(200)
	each(func(r reply) { r.is(401) })

	each = c.longPolls(2)
	s.stop()
	answered := 0
	each(func(r reply) {
		if r.status != 0 { // or else it came too late to connect
			r.is(200, "records", "[]", "cursor", "2")
			answered++
		}
	})
	if s.start(); answered == 0 {
		t.Error("the polls were cut off, and not answered")
	}
}

func TestBodiesComeBackExactly(t *testing.T) {
	c := newSite(t).as("owner")
	for i, body := range []string{`null`, `"<a>&\u2028` + "\u2028😀" + `\ud800\u0000\\"`, `[12345678901234567890123, 1.0, -0, 1e400]`, `{"b":1, "a":{"__proto__":"}"},"b":2}`} {
		record := fmt.Sprintf(`{"session":"s","id":"%d","seq":9007199254740993,"device":"d","at":1,"body":%s`, i, body)
		metadata := fmt.Sprintf(`{"id":"%d","gen":0,"updatedAt":1,"body":%s}`, i, body)
		c.send("/v1/push", "\ufeff"+`{"project":"p","device":1,"records":[`+record+`,"Body":"unknown"}],"sessions":[`+metadata+`]}`).is(200)
		if got := c.pull(fmt.Sprint("since=", 2*i)).is(200).body; !strings.Contains(got, "["+record+"}]") || !strings.Contains(got, "["+metadata+"]") {
			t.Errorf("%s came back as %s", body, got)
		}
	}
}

func TestBadPushStoresNothing(t *testing.T) {
	c := newSiteWith(t, bridge.ServerOptions{CapacityBytes: 100 << 10}).as("owner")
	for _, field := range []string{"session", "id", "seq", "device", "at", "body"} {
		list := records("good", "bad")
		delete(list[1], field)
		c.send("/v1/push", object{"project": "p", "records": list}).is(400)
	}
	for _, body := range []string{"", "{", "[]", "{}", `{"project":"../p"}`, `{"project":"p","records":{}}`, `{"project":"p","records":[1]}`, "{\"project\":\"p\",\"x\":\"\xff\"}", strings.Repeat("[", 1<<20)} {
		c.send("/v1/push", body).is(400)
	}
	metadata := object{"id": "s", "gen": 0, "updatedAt": 1}
	c.send("/v1/push", object{"project": "p", "records": records("a"), "sessions": []object{{"id": "s", "gen": "1", "updatedAt": 1}}}).is(400)
	c.push(numbered("%d", 501)...).is(413)
	c.pushMetadata(slices.Repeat([]object{metadata}, 501)...).is(413)
	c.push(numbered("%0200d", 300)...).is(507)
	c.send("/v1/projects", nil).is(200, "projects", "[]")
	c.send("/v1/push", object{"project": "p", "records": records(numbered("%d", 500)...), "sessions": slices.Repeat([]object{metadata}, 500)}).is(200, "accepted", "501")

	for _, query := range []string{"since=-1", "since=x", "since=1.5", "limit=x", "team=%zz"} {
		c.pull(query).is(400)
	}
	c.send("/v1/pull", nil).is(400)
	c.send("/v1/push", nil).is(405)
	c.send("/v1/unknown", nil).is(404, "error", "there is no such route")
}

func TestDeletionsReachAnOfflineDeviceAcrossARestart(t *testing.T) {
	s := newSite(t)
	c, offline := s.as("owner"), s.as("owner")
	c.pushMetadata(object{"id": "s", "gen": 0, "updatedAt": 1, "body": 1}).is(200)
	seen := c.commit(nil, putNote("a", "text"), putNote("b", "text")).is(200).at("etag")
	c.pushMetadata(object{"id": "s", "gen": 0, "updatedAt": 2, "deleted": true}).is(200)
	etag := c.commit(seen, dropNote("a")).is(200).at("etag")
	s.restart()
	offline.pull("since=1").is(200, "sessions", `[{"id":"s","gen":0,"updatedAt":2,"deleted":true}]`)
	offline.snapshot("knownEtag", seen).is(200, "etag", etag, "entries.0", `{"id":"a","hash":null}`, "entries.1.note.body", "text")
	offline.pushMetadata(object{"id": "s", "gen": 0, "updatedAt": 1, "body": 1}).is(200, "accepted", "0", "cursor", "2")
}

// The request never ends, so an answer shows that the server did not wait for all of it.
func TestOversizedRequestIsRefusedBeforeItsEnd(t *testing.T) {
	c := newSite(t).as("owner")
	for route, limit := range map[string]int{
		"POST /v1/push": 8 << 20, "POST /api/brain/sync": 17 << 20, "GET /v1/pull": 0, "GET /v1/projects": 0, "GET /v1/health": 0,
		"POST /v1/memory/identity": 4 << 20, "POST /v1/memory/snapshot": 4 << 20, "POST /v1/memory/commit": 4 << 20,
	} {
		for _, start := range []string{"Content-Length: 100000000\r\n\r\n", "Transfer-Encoding: chunked\r\n\r\nfffffff\r\n" + strings.Repeat(" ", limit+1)} {
			connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(c.url, "http://"))
			c.check(err)
			c.check(connection.SetDeadline(time.Now().Add(20 * time.Second)))
			_, err = io.WriteString(connection, route+" HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer "+c.token+"\r\nContent-Type: application/json\r\n"+start)
			c.check(err)
			response, err := http.ReadResponse(bufio.NewReader(connection), nil)
			if connection.Close(); err != nil || response.StatusCode != 413 {
				t.Fatalf("%s, %.20s: %v, %v", route, start, response, err)
			}
		}
	}
}

func TestSessionSmokeTestWithCurl(t *testing.T) {
	program, c := testenv.Require(t, "curl"), newSite(t).as("owner")
	curl := func(path string, args ...string) reply {
		output, err := exec.CommandContext(t.Context(), program, append([]string{"-q", "-sS", "--fail", "--noproxy", "*", c.url + path}, args...)...).Output()
		c.check(err)
		return reply{t: t, status: 200, body: string(output)}
	}
	token := "Authorization: Bearer " + c.token
	push := []string{"-X", "POST", "-H", token, "-H", "Content-Type: application/json", "--data",
		`{"project":"conformance","records":[{"session":"s1","id":"r1","seq":1,"device":"test","at":1,"body":{"value":"unchanged"}}],"sessions":[]}`}
	curl("/v1/health").is(200, "ok", "true")
	curl("/v1/push", push...).is(200, "accepted", "1")
	cursor := curl("/v1/pull?project=conformance&since=0&limit=500", "-H", token).is(200, "records.0.body.value", "unchanged").at("cursor")
	curl("/v1/push", push...).is(200, "accepted", "0")
	curl("/v1/pull?project=conformance&since="+cursor, "-H", token).is(200, "records", "[]", "sessions", "[]", "cursor", cursor)
}
