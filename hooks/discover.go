package hooks

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/coffer-sync/coffer/hooks/internal/agents"
	"github.com/coffer-sync/coffer/internal/fsutil"
	"github.com/coffer-sync/coffer/internal/loopback"
	"github.com/coffer-sync/coffer/internal/names"
	"github.com/coffer-sync/coffer/internal/secret"
	"github.com/coffer-sync/coffer/resources"
)

// Found is something on this machine that the vault could take over.
type Found struct {
	// Document is what it would be in the vault. A server's still has its secrets in env and headers.
	resources.Document
	// Agent is the agent that has it, if any.
	Agent string
	// Path is its file or folder, or the config file that names it. Target is where its files would go.
	Path, Target string
	// Obstacle says why it must stay where it is. Doubt says why it should, unless the user insists.
	Obstacle, Doubt string
	DisabledTools   []string

	native     agents.Agent
	nativeName string
}

// Discover lists the installed agents that are not registered, what all agents have of
// their own, and the vault's links that are not in place here.
func (h Host) Discover(all []resources.Resource) (found []Found, problems []error) {
	all = slices.Clone(all)
	for _, agentType := range resources.AgentTypes() {
		if agent, isNew := h.unregistered(all, agentType); isNew {
			found = append(found, agent)
			all = append(all, resources.Resource{Document: agent.Document})
		}
	}
	p := h.plan(all)
	for _, agent := range p.Agents {
		servers, err := discoverServers(agent)
		if err != nil {
			problems = append(problems, err)
		}
		found = slices.Concat(found, servers, h.discoverSkills(agent, p), h.discoverLinks(agent, p, all))
	}
	for _, r := range all {
		if r.Kind != resources.Link || !r.Row().ActiveOn(h.Machine) {
			continue
		}
		if path, target := h.LinkEnds(r.Config.Link()); inspect(path, target) != linked && (fsutil.Exists(target) || fsutil.Exists(path)) && !h.inAbsentAgent(path) {
			found = append(found, Found{Document: r.Shared(), Path: path, Target: target, Obstacle: h.LinkObstacle(path), Doubt: foreignLink(path, nil)})
		}
	}
	return found, problems
}

func (h Host) unregistered(all []resources.Resource, agentType resources.AgentType) (Found, bool) {
	config := resources.AgentConfig{Type: agentType, FollowAllSkills: true, SkillExclusions: []string{}}
	ref, dir := resources.Ref{Kind: resources.Agent, Name: agentType.DefaultName()}, h.configDir(config)
	registered := slices.ContainsFunc(all, func(r resources.Resource) bool {
		return r.Ref == ref || r.Kind == resources.Agent && h.configDir(r.Config.Agent()) == dir
	})
	return Found{Document: resources.Document{Ref: ref, Enabled: true, Config: resources.NewConfig(config)}, Agent: ref.Name, Path: dir, native: h.native(config)}, !registered && fsutil.IsFolder(dir)
}

func discoverServers(agent plannedAgent) (found []Found, err error) {
	servers, err := agent.Native.Servers()
	for _, server := range servers {
		if server.Name == gatewayName {
			continue
		}
		f := Found{
			Document: resources.Document{Ref: resources.Ref{Kind: resources.MCPServer, Name: names.Tame(server.Name)}, Enabled: true, Config: resources.NewConfig(server.Config)},
			Agent:    agent.Name, Path: agent.Native.ServersFile(), Obstacle: server.Obstacle, DisabledTools: server.DisabledTools,
			native: agent.Native, nativeName: server.Name,
		}
		switch t := server.Config.Transport; {
		case f.Obstacle != "":
		case names.Check(f.Name) != nil:
			f.Name, f.Obstacle = server.Name, "its name has no Latin letters or digits; rename it first"
		case server.Disabled:
			f.Obstacle = "it is switched off"
		case secret.InArguments(t.Args) >= 0:
			f.Obstacle = "it has a secret in its arguments, where coffer cannot keep it encrypted"
		case t.Type == resources.HTTP && secret.InURL(t.URL):
			f.Obstacle = "it has a secret in its URL, where coffer cannot keep it encrypted"
		case t.Type == resources.HTTP && len(t.Headers) == 0 && !isLoopback(t.URL):
			f.Doubt = "it sends no credential, so it may sign in by OAuth, which the gateway cannot do"
		}
		found = append(found, f)
	}
	return found, err
}

func isLoopback(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && loopback.Is(parsed.Hostname())
}

func (h Host) discoverSkills(agent plannedAgent, p plan) (found []Found) {
	var managed []string
	for _, other := range p.Agents {
		managed = append(managed, other.Native.SkillDirs()...)
	}
	for _, dir := range agent.Native.SkillDirs() {
		entries, _ := os.ReadDir(dir) // most agents have no such folder
		for _, entry := range entries {
			path := filepath.Join(fsutil.Resolve(dir), entry.Name())
			skill, err := ReadSkill(path)
			if err != nil || entry.Name()[0] == '.' || h.inVault(path) {
				continue
			}
			f := Found{
				Document: resources.Document{Ref: resources.Ref{Kind: resources.Skill, Name: entry.Name()}, Enabled: true, Config: resources.NewConfig(skill)},
				Agent:    agent.Name, Path: path, Target: h.skillPath(entry.Name()), Doubt: foreignLink(path, managed),
			}
			if err := names.Check(entry.Name()); err != nil {
				f.Obstacle = err.Error()
			}
			found = append(found, f)
		}
	}
	return found
}

func (h Host) inVault(path string) bool {
	return slices.ContainsFunc(append(names.Trees(), ""), func(tree string) bool {
		return fsutil.Within(fsutil.Resolve(path), fsutil.Resolve(filepath.Join(h.Vault, tree)))
	})
}

// LinkObstacle says why path can never be a link into the vault, or nothing.
func (h Host) LinkObstacle(path string) string {
	if h.inVault(filepath.Dir(path)) {
		return "it is already inside the vault"
	}
	place := filepath.Join(fsutil.Resolve(filepath.Dir(path)), filepath.Base(path))
	if fsutil.Within(fsutil.Resolve(h.Vault), place) {
		return "the vault is inside it"
	}
	for _, agentType := range resources.AgentTypes() {
		agent := h.native(resources.AgentConfig{Type: agentType})
		// An agent's folder holds its sign-in, and its list of servers names this machine's paths.
		if fsutil.Within(fsutil.Resolve(agent.Dir), place) || fsutil.Resolve(agent.ServersFile()) == place {
			return "it may hold the secrets of " + agentType.DefaultName() + ", which would sync unencrypted"
		}
	}
	return ""
}

// inAbsentAgent reports whether a link at path would make the folder of an agent that is not installed here.
func (h Host) inAbsentAgent(path string) bool {
	return slices.ContainsFunc(resources.AgentTypes(), func(agentType resources.AgentType) bool {
		dir := h.native(resources.AgentConfig{Type: agentType}).Dir
		return fsutil.Within(path, dir) && !fsutil.Exists(dir)
	})
}

// foreignLink describes a link that leads out of the given folders, such as into a dotfiles repository.
func foreignLink(path string, folders []string) string {
	destination, err := os.Readlink(path)
	if err != nil || slices.ContainsFunc(folders, func(dir string) bool { return fsutil.Within(fsutil.Resolve(path), fsutil.Resolve(dir)) }) {
		return ""
	}
	return "it is a link to " + destination + ", which something else looks after"
}

// discoverLinks finds an agent's instructions and its memory of projects.
func (h Host) discoverLinks(agent plannedAgent, p plan, all []resources.Resource) (found []Found) {
	offer := func(path, target string) {
		if p.Links[path] != "" || slices.Contains(p.Dormant, path) || isEmpty(path) || h.inVault(path) {
			return
		}
		document := h.NewLink(path, target, func(name string) bool {
			ref := resources.Ref{Kind: resources.Link, Name: name}
			return slices.ContainsFunc(all, func(r resources.Resource) bool { return r.Ref == ref }) || slices.ContainsFunc(found, func(f Found) bool { return f.Ref == ref })
		})
		_, inVault := h.LinkEnds(document.Config.Link())
		found = append(found, Found{Document: document, Agent: agent.Name, Path: path, Target: inVault, Doubt: foreignLink(path, nil)})
	}
	if file := agent.Native.InstructionFile(); file != "" {
		offer(file, "knowledge/agents/"+agent.Name+"/"+filepath.Base(file))
	}
	if agent.Native.Type == resources.ClaudeCode {
		projects, _ := os.ReadDir(filepath.Join(agent.Native.Dir, "projects"))
		for _, project := range projects {
			offer(filepath.Join(agent.Native.Dir, "projects", project.Name(), "memory"), "memory/projects/"+h.projectFolder(project.Name()))
		}
	}
	return found
}

// projectFolder names a project in the vault by its path from the home. Others begin with an underscore, which no slug has.
func (h Host) projectFolder(name string) string {
	switch rest, inHome := h.projectKey(name); {
	case !inHome:
		return "_root" + name
	case rest == "":
		return "_home"
	default:
		return strings.TrimPrefix(rest, "-")
	}
}

func isEmpty(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return err != nil || info.Size() == 0
	}
	entries, _ := os.ReadDir(path)
	return len(entries) == 0
}
