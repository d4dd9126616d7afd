package agents

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/coffer-sync/coffer/internal/lazy"
	"github.com/coffer-sync/coffer/resources"
)

var (
	notInClaudeName = lazy.Regexp(`[^\w-]`)
	notInGeminiName = lazy.Regexp(`[^\w.:-]`)
)

// ToolName spells a server's tool as the agent's permission rules do.
// With no tool, it names the whole server.
func (a Agent) ToolName(server, tool string) string {
	if tool == "" || tool == "*" {
		return a.serverName(server)
	}
	switch a.Type {
	case resources.Codex:
		return tomlKey([]string{"mcp_servers", server, "tools", tool})
	case resources.Cursor:
		return "Mcp(" + server + ":" + tool + ")"
	case resources.Gemini:
		return notInGeminiName().ReplaceAllString("mcp_"+server+"_"+tool, "_")
	}
	return notInClaudeName().ReplaceAllString("mcp__"+server+"__"+tool, "_")
}

func (a Agent) serverName(server string) string {
	switch a.Type {
	case resources.Codex:
		return tomlKey([]string{"mcp_servers", server})
	case resources.Cursor:
		return "Mcp(" + server + ":*)"
	case resources.Gemini:
		return notInGeminiName().ReplaceAllString("mcp_"+server, "_") + "_*"
	}
	return notInClaudeName().ReplaceAllString("mcp__"+server, "_")
}

// PermissionRules returns the rules in the agent's user settings that name a server or its tools.
func (a Agent) PermissionRules(server string) ([]Rule, error) {
	quoted := regexp.QuoteMeta(server)
	switch a.Type {
	case resources.Codex:
		return a.approvalModes(server)
	case resources.Cursor:
		cli, err1 := a.listedRules("cli-config.json", `Mcp\(`+quoted+`(?::(.*))?\)`, "permissions.allow", "permissions.deny")
		editor, err2 := a.listedRules("permissions.json", quoted+`:(.*)`, "mcpAllowlist")
		return append(cli, editor...), errors.Join(err1, err2)
	case resources.Gemini:
		// Older versions wrote server__tool.
		pattern := `(?:` + regexp.QuoteMeta(strings.TrimSuffix(a.serverName(server), "*")) + `|` + quoted + `__)(.+)`
		listed, err1 := a.listedRules("settings.json", pattern, "tools.allowed", "tools.exclude", "tools.core", "tools.confirmationRequired")
		policies, err2 := a.policyRules(server, pattern)
		return append(listed, policies...), errors.Join(err1, err2)
	}
	return a.listedRules("settings.json", a.serverName(server)+`(?:__(.*))?`, "permissions.allow", "permissions.ask", "permissions.deny")
}

// listedRules searches lists of strings for a pattern, whose one group is the tool.
func (a Agent) listedRules(name, pattern string, lists ...string) (rules []Rule, err error) {
	file := filepath.Join(a.Dir, name)
	doc, err := a.read(file)
	if err != nil {
		return nil, err
	}
	for _, list := range lists {
		rules = append(rules, matching(file, pattern, texts(doc.get(strings.Split(list, ".")...)))...)
	}
	return rules, nil
}

func matching(file, pattern string, candidates []string) (rules []Rule) {
	whole := regexp.MustCompile("^" + strings.ToValidUTF8(pattern, "\uFFFD") + "$")
	for _, text := range candidates {
		if match := whole.FindStringSubmatch(text); match != nil {
			rules = append(rules, Rule{File: file, Text: text, Tool: match[1]})
		}
	}
	return rules
}

// approvalModes returns Codex's rules, which are part of the server's own entry.
func (a Agent) approvalModes(server string) (rules []Rule, err error) {
	doc, err := a.read(a.ServersFile())
	if err != nil {
		return nil, err
	}
	add := func(tool string, path ...string) {
		if mode, ok := doc.get(path...).(string); ok {
			rules = append(rules, Rule{File: a.ServersFile(), Text: tomlPair(path, mode), Tool: tool})
		}
	}
	add("", "mcp_servers", server, "default_tools_approval_mode")
	tools, _ := doc.get("mcp_servers", server, "tools").(table)
	for _, tool := range orderedKeys(tools) {
		add(tool, "mcp_servers", server, "tools", tool, "approval_mode")
	}
	return rules, nil
}

// policyRules returns the rules in Gemini CLI's policy files.
func (a Agent) policyRules(server, pattern string) (rules []Rule, err error) {
	names, _ := fs.Glob(os.DirFS(a.Dir), "policies/*.toml")
	for _, name := range names {
		file := filepath.Join(a.Dir, name)
		doc, err := a.read(file)
		if err != nil {
			return rules, err
		}
		policies, _ := doc.get("rule").([]any)
		for _, item := range policies {
			policy, _ := item.(table)
			tools := texts(policy["toolName"])
			if policy["mcpName"] != server {
				rules = append(rules, matching(file, pattern, tools)...)
				continue
			}
			if len(tools) == 0 {
				tools = []string{"*"}
			}
			for _, tool := range tools {
				rules = append(rules, Rule{File: file, Text: a.ToolName(server, tool), Tool: tool})
			}
		}
	}
	return rules, nil
}
