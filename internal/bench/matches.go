package main

// A match is a workload of the rig and the ways to run it. The second is what the others are measured by.
type match struct {
	name, workload string
	sides          []side
}

type side struct{ label, config, command string }

var matches = []match{
	{"filter", "filter", []side{tocsin("stream"), bento("filter-tuned"), floor("stream")}},
	{"deliver", "deliver", []side{tocsin("stream"), bento("stream-tuned"), floor("stream")}},
	{"rules", "rules", []side{tocsin("rules"), bento("rules-lookup"), floor("rules")}},
	{"rules-reworded", "rules", []side{tocsin("rules-reworded"), bento("rules-lookup"), floor("rules")}},
	{"webhook", "webhook", []side{tocsin("webhook"), bento("webhook-tuned"), floor("webhook")}},
	{"latency", "latency", []side{tocsin("stream"), bento("stream-tuned"), floor("stream")}},

	{"filter-observed", "filter", []side{observed("stream"), tocsin("stream")}},
	{"deliver-observed", "deliver", []side{observed("stream"), tocsin("stream")}},
}

func tocsin(config string) side {
	return side{"Tocsin", "tocsin/" + config, "tocsin run --data-dir {{DIR}} {config}"}
}

func observed(config string) side {
	s := tocsin(config)
	s.label, s.command = "with metrics and history", s.command+" --metrics 127.0.0.1:0 --admin 127.0.0.1:0"
	return s
}

func bento(config string) side {
	return side{"tuned Bento", "bento/" + config, "env GOGC=400 bento -c {config}"}
}

func floor(job string) side {
	return side{"floor", "", "env GOGC=400 floor " + job + " {{REDIS_PORT}} {{RECEIVER}} {{LISTEN}}"}
}
