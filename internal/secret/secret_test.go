package secret

import (
	"strings"
	"testing"
)

// filler completes a token here, so that no scanner takes this file for a leak.
var filler = strings.Repeat("a1", 18)

func wantVariables(t *testing.T, want bool, variables ...string) {
	t.Helper()
	for _, variable := range variables {
		if name, value, _ := strings.Cut(variable, "="); Is(name, value) != want {
			t.Errorf("%s: want %v", variable, want)
		}
	}
}

func TestSecretsOfCommonServersAreFound(t *testing.T) {
	wantVariables(t, true,
		"GH=ghp_"+filler, "OPENAI=sk-proj-"+filler, "BRAVE_API_KEY=BSA"+filler, "x-api-key=abc123", "NGROK_AUTHTOKEN="+filler,
		"PGPASSWORD=1234", "MYSQL_PWD=hunter2", "Authorization=Basic dTpw", "DATABASE_URL=postgres://u:hunter2@db/app",
		`OPENAPI_MCP_HEADERS={"Authorization": "Bearer `+filler+`"}`, "CONNECTION=Server=db;User Id=sa;Password=hunter2",
		"API_URL=https://example.com/v1?api_key="+filler, "WEBHOOK_URL=https://hooks.slack.com/services/T0/B0/"+filler,
	)
}

func TestSettingsOfCommonServersAreNoSecrets(t *testing.T) {
	wantVariables(t, false,
		"MAX_TOKENS=100000", "MAX_TOKEN_LENGTH=100000", "SLACK_TEAM_ID=T01234567", "AWS_PROFILE=default", "TOKEN_FILE=token.txt", "AUTH_MODE=oauth",
		"GOOGLE_APPLICATION_CREDENTIALS=/etc/key.json", `GOOGLE_APPLICATION_CREDENTIALS=C:\keys\a`, "GDRIVE_CREDENTIALS=keys.json",
		"GITHUB_TOKEN=${GITHUB_TOKEN}", "GITHUB_TOKEN=$GITHUB_TOKEN", "Authorization=Bearer $TOKEN", "API_KEY=", "PWD=/srv",
		"DATABASE_URL=postgres://u@db:5432/app?sslmode=require", "JIRA_PROJECT_KEY=OPS", "COMMIT="+filler, "NODE_OPTIONS=--max-old-space-size=4096",
	)
}

func TestSecretArgumentIsFoundByItsPlace(t *testing.T) {
	for args, want := range map[string]int{
		"-y|server|--api-key|" + filler:                               3,
		"--access-token=" + filler:                                    0,
		"run|-e|API_TOKEN=abc123":                                     2,
		"mcp-remote|--header|X-API-Key: abc123":                       2,
		"mcp-remote|--header|X-API-Key:abc123":                        2,
		`--config|{"apiKey":"abc123"}`:                                1,
		"postgresql://u:hunter2@localhost/db":                         0,
		"run|-i|--rm|-e|GITHUB_PERSONAL_ACCESS_TOKEN|x/secret:latest": -1,
		"mcp-remote|--header|Authorization: Bearer ${TOKEN}":          -1,
		"mcp-remote|--header|Authorization:${AUTH}":                   -1,
		"-y|@modelcontextprotocol/server-filesystem|/srv/task-lists":  -1,
		`-c|exec server --key="$KEY"`:                                 -1,
		"--no-auth|serve-everything-locally":                          -1,
	} {
		if got := InArguments(strings.Split(args, "|")); got != want {
			t.Errorf("%s: got %d, want %d", args, got, want)
		}
	}
}
