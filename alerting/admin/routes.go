package admin

import (
	"cmp"
	"embed"
	"net/http"
	"net/url"
	"path"
	"strings"
)

//go:embed page
var page embed.FS

func (h *Handler) newRoutes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { serveFile(w, r, "index.html") })
	mux.HandleFunc("GET /assets/{file}", func(w http.ResponseWriter, r *http.Request) { serveFile(w, r, r.PathValue("file")) })
	mux.HandleFunc("GET /api/tenants", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, map[string][]string{"tenants": append([]string{}, h.tenantNames()...)})
	})
	mux.Handle("GET /api/health", endpoint(h, getHealth))
	mux.Handle("GET /api/flow", endpoint(h, getFlow))
	mux.Handle("GET /api/names", endpoint(h, getNames))
	mux.Handle("GET /api/history", endpoint(h, getHistory))
	mux.Handle("GET /api/letters", endpoint(h, getLetters))
	mux.Handle("GET /api/letter", endpoint(h, getLetter))
	mux.Handle("POST /api/replay", endpoint(h, postReplay))
	mux.Handle("POST /api/purge", endpoint(h, postPurge))
	mux.Handle("GET /api/silences", endpoint(h, getSilences))
	mux.Handle("POST /api/silences", endpoint(h, postSilence))
	mux.Handle("DELETE /api/silences", endpoint(h, deleteSilence))
	mux.Handle("POST /api/explain", endpoint(h, postExplain))
	return mux
}

// ServeHTTP goes by the end of the path, so that no prefix need be stripped.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	harden(w.Header())
	asked := r.URL // as the browser has it, before any prefix was stripped
	if u, err := url.ParseRequestURI(r.RequestURI); err == nil {
		asked = u
	}
	route := routeOf(asked.Path, r)
	if err := h.admit(r, strings.HasPrefix(route, "/api/")); err != nil {
		writeError(w, err)
		return
	}
	if route == "" {
		// The page's links are relative to a directory. http.Redirect would make this
		// one absolute, and so lose a prefix that a proxy has stripped.
		directory := url.URL{Path: "./" + path.Base(asked.Path) + "/", RawQuery: asked.RawQuery}
		w.Header().Set("Location", directory.String())
		w.WriteHeader(http.StatusTemporaryRedirect)
		return
	}
	inner := r.WithContext(r.Context())
	inner.URL = &url.URL{Path: route, RawQuery: r.URL.RawQuery}
	h.routes.ServeHTTP(w, inner)
}

// routeOf returns what follows the prefix, or nothing if the path is the prefix less its last slash.
func routeOf(asked string, r *http.Request) string {
	directory, name := path.Split(asked)
	parent := path.Base(directory)
	switch {
	case name == "":
		return "/"
	case parent != "api" && parent != "assets", isPrefix(r, asked):
		return ""
	}
	return "/" + parent + "/" + name
}

// isPrefix recognises a mount such as /api/admin by what a mux or StripPrefix has left on r.
func isPrefix(r *http.Request, asked string) bool {
	return r.URL.Path == "" || strings.HasSuffix(r.Pattern, asked)
}

func serveFile(w http.ResponseWriter, r *http.Request, name string) {
	// The system's table of types is wrong on some machines, and browsers insist.
	types := map[string]string{".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
	w.Header().Set("Content-Type", cmp.Or(types[path.Ext(name)], "text/plain")+"; charset=utf-8")
	http.ServeFileFS(w, r, page, "page/"+name) //nolint:gosec // only embedded files can be named
}
