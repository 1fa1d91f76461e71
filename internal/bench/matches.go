package main

// A match is a workload of the rig, with any flags, and two ways to run it.
type match struct {
	name, workload string
	ours, theirs   side
}

type side struct{ label, config, command, rigFlags string }

var matches = []match{
	{"filter", "filter", tocsin("stream"), bento("filter-tuned")},
	{"deliver", "deliver", tocsin("stream"), bento("stream-tuned")},
	{"rules", "rules", tocsin("rules"), bento("rules-lookup")},
	{"webhook", "webhook", tocsin("webhook"), bento("webhook-tuned")},
	{"latency", "latency", tocsin("stream"), bento("stream-tuned")},

	{"filter-observed", "filter", observed("stream"), tocsin("stream")},
	{"deliver-observed", "deliver", observed("stream"), tocsin("stream")},
}

func tocsin(config string) side {
	return side{label: "Tocsin", config: "tocsin/" + config, command: "tocsin run --data-dir {{DIR}} {config}"}
}

func observed(config string) side {
	s := tocsin(config)
	s.label, s.command = "with metrics and history", s.command+" --metrics 127.0.0.1:0 --admin 127.0.0.1:0"
	return s
}

func bento(config string) side {
	return side{label: "tuned Bento", config: "bento/" + config, command: "env GOGC=400 bento -c {config}"}
}
