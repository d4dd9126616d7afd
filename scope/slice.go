package scope

import "slices"

// Row is what scope needs to know of a resource.
type Row struct {
	Name    string
	Enabled bool
	Scope   Scope
}

// ActiveOn reports whether the resource is in force on a machine.
func (r Row) ActiveOn(machine string) bool { return r.Enabled && r.Scope.HasMachine(machine) }

// Agent is an agent's Row with its policy on skills.
type Agent struct {
	Row
	FollowsSkills   bool
	SkillExclusions []string
}

// Fleet is the resources that have a scope.
type Fleet struct {
	Agents                    []Agent
	Servers, Skills, Channels []Row
}

// Slice is what the scopes mean for one machine. Inactive resources are listed too.
type Slice struct {
	Agents   []Presence `json:"agents"`
	Servers  []Delivery `json:"mcp_servers"`
	Skills   []Delivery `json:"skills"`
	Channels []Presence `json:"channels"`
}

// Presence says whether a resource is active.
type Presence struct {
	Name   string `json:"name"`
	Active bool   `json:"active"`
}

// Delivery is a Presence with the active agents that get the resource.
type Delivery struct {
	Presence
	Agents []string `json:"agents"`
}

// Slice works out what should be active on a machine.
func (f Fleet) Slice(machine string) Slice {
	s := Slice{Agents: []Presence{}, Servers: []Delivery{}, Skills: []Delivery{}, Channels: []Presence{}}
	for _, agent := range f.Agents {
		s.Agents = append(s.Agents, agent.presence(machine))
	}
	for _, channel := range f.Channels {
		s.Channels = append(s.Channels, channel.presence(machine))
	}
	for _, server := range f.Servers {
		s.Servers = append(s.Servers, f.deliver(server, machine, func(Agent) bool { return true }))
	}
	for _, skill := range f.Skills {
		wants := func(a Agent) bool { return a.FollowsSkills && !slices.Contains(a.SkillExclusions, skill.Name) }
		s.Skills = append(s.Skills, f.deliver(skill, machine, wants))
	}
	return s
}

func (r Row) presence(machine string) Presence { return Presence{r.Name, r.ActiveOn(machine)} }

func (f Fleet) deliver(row Row, machine string, wants func(Agent) bool) Delivery {
	delivery := Delivery{row.presence(machine), []string{}}
	for _, agent := range f.Agents {
		if delivery.Active && agent.ActiveOn(machine) && row.Scope.HasAgent(machine, agent.Name) && wants(agent) {
			delivery.Agents = append(delivery.Agents, agent.Name)
		}
	}
	return delivery
}
