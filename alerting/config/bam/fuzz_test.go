package bam

import (
	"encoding/json"
	"testing"
)

func FuzzParseXML(f *testing.F) {
	f.Add([]byte(`<?xml version="1.0" encoding="ISO-8859-1"?><a xmlns="u" b="c"><!-- d --><e><![CDATA[f]]>&lt;</e><e g='h'/></a>`))
	f.Add([]byte("\uFEFF<!DOCTYPE a>\r\n<x:a>é</x:a>\r\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if root, err := parseXML("f.xml", data); err == nil && !json.Valid(root.AppendJSON(nil)) {
			t.Errorf("got %s", root.AppendJSON(nil))
		}
	})
}
