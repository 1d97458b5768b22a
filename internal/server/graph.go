package server

import "github.com/caveat-gate/caveat/internal/graph"

func graphParams() []param {
	return []param{
		{"question", "overview (the default), reach, touched, incident, new, risks or around."},
		{"session", "For reach: the session."},
		{"system", "For touched: the system, such as git or kubernetes."},
		{"target", "For touched: one target in that system."},
		{"id", "For incident: its id, or that of any receipt."},
		{"since", "For new: first seen at or after this time or date; the default is a week ago. For overview and risks: last seen so."},
		{"node", "For around: the id of a node in an earlier answer."},
	}
}

func (s *Server) graph(c *call) (any, error) {
	since, err := c.moment("since")
	if err != nil {
		return nil, err
	}
	get := c.query.Get
	return graph.Ask(c.Context(), s.Store, graph.Question{
		Name: get("question"), Session: get("session"), System: get("system"), Target: get("target"), ID: get("id"), Node: get("node"), Since: since,
	})
}
