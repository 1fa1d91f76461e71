package admin

import "github.com/tocsin/tocsin/alerting"

type history struct{ cfg Config }

func (h *history) Observe(r alerting.Record) { h.add(&r) }

func (h *history) add(*alerting.Record) {}
