package subscribe

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tocsin/tocsin/internal/ngsi"
	"github.com/tocsin/tocsin/internal/ngsi/ngsitest"
	"github.com/tocsin/tocsin/source"
	"github.com/tocsin/tocsin/source/sourcetest"
)

// A bench is a provider on loopback, what is wanted of it, and a store.
type bench struct {
	*testing.T
	provider *ngsitest.Server
	want     Want
	state    source.State
}

func against(t *testing.T, test func(*bench), versions ...ngsi.Version) {
	t.Helper()
	if versions == nil {
		versions = []ngsi.Version{ngsi.V1, ngsi.V2, ngsi.LD}
	}
	for _, version := range versions {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			provider := ngsitest.New(t)
			test(&bench{t, provider, rooms(provider.Endpoint(version)), sourcetest.NewState(t)})
		})
	}
}

func (b *bench) start() *Manager {
	return start(b.T, b.state, Config{Wants: []Want{b.want}, Duration: 2 * time.Second})
}

// only waits for the provider to have one subscription, which is saved and fits.
func (b *bench) only(fits func(ngsitest.Subscription) bool) (sub ngsitest.Subscription) {
	b.Helper()
	b.provider.Await("one subscription", func() bool {
		subs := b.provider.Subscriptions()
		if len(subs) != 1 {
			return false
		}
		sub = subs[0]
		return strings.Contains(saved(b.T, b.state), `"id":"`+sub.ID) && (fits == nil || fits(sub))
	})
	return sub
}

func renewed(sub ngsitest.Subscription) bool { return sub.Renewals > 0 }

func TestTheLifeOfASubscription(t *testing.T) {
	against(t, func(b *bench) {
		m := b.start()
		first := b.only(nil)
		if first.Version != b.want.Provider.Version || first.Expires.IsZero() ||
			!slices.Equal(first.Entities, []ngsitest.Selector{{Type: "Room", IDPattern: "Room.*"}}) ||
			!slices.Equal(first.Attributes, []string{"temperature"}) {
			b.Errorf("subscribed as %+v", first)
		}
		if !strings.HasPrefix(first.URL, b.want.Reference+"?") || !m.Owns("", first.URL+"?subscriptionId=7") {
			b.Errorf("is notified at %s", first.URL)
		}
		if later := b.only(renewed); later.ID != first.ID || !later.Expires.After(first.Expires) {
			b.Errorf("renewed as %+v", later)
		}
		b.provider.Forget()
		b.only(func(sub ngsitest.Subscription) bool { return sub.ID != first.ID })
		m.Close()
		if left := b.provider.Subscriptions(); len(left) > 0 {
			b.Errorf("left %+v", left)
		}
	})
}

func TestAReloadKeepsAnUnchangedSubscription(t *testing.T) {
	against(t, func(b *bench) {
		m := b.start()
		first := b.only(nil)
		abandon(m)
		b.want.Provider.Token = "a-new-token"
		b.start()
		if got := b.only(renewed); got.ID != first.ID {
			b.Errorf("has %s, want %s", got.ID, first.ID)
		}
	})
}

func TestAMultiTenantProviderGetsEitherHeaderAlone(t *testing.T) {
	for _, tenant := range [][2]string{{"city", ""}, {"", "/north"}, {"city", "/north"}} {
		against(t, func(b *bench) {
			b.want.Provider.Service, b.want.Provider.ServicePath = tenant[0], tenant[1]
			m := b.start()
			b.only(nil)
			m.Close()
			for _, r := range b.provider.Requests() {
				if got := [2]string{r.Header.Get("Fiware-Service"), r.Header.Get("Fiware-ServicePath")}; got != tenant {
					b.Errorf("%s has %q, want %q", r.Path, got, tenant)
				}
			}
		}, ngsi.V1, ngsi.V2)
	}
}

func TestChangingOnlyTheServiceOrPathSubscribesAgain(t *testing.T) {
	against(t, func(b *bench) {
		for _, tenant := range [][2]string{{"city", "/north"}, {"city", "/south"}, {"port", "/south"}} {
			b.want.Provider.Service, b.want.Provider.ServicePath = tenant[0], tenant[1]
			m := start(b.T, b.state, Config{Wants: []Want{b.want}})
			b.only(func(sub ngsitest.Subscription) bool { return [2]string{sub.Service, sub.ServicePath} == tenant })
			abandon(m)
		}
	}, ngsi.V1, ngsi.V2)
}

func TestASubscriptionWhoseReplyWasLostIsLookedUp(t *testing.T) {
	against(t, func(b *bench) {
		cfg := Config{Wants: []Want{b.want}}
		mend := b.provider.LoseReplies()
		m := start(b.T, b.state, cfg)
		b.provider.Await("two lost replies", func() bool { return len(b.provider.Subscriptions()) > 1 })
		abandon(m)
		mend()
		first := b.provider.Subscriptions()[0]
		start(b.T, b.state, cfg)
		if got := b.only(renewed); got.ID != first.ID {
			b.Errorf("has %s, want %s", got.ID, first.ID)
		}
	}, ngsi.V2, ngsi.LD)
}

func TestAnErrorInsideA200IsAFailure(t *testing.T) {
	against(t, func(b *bench) {
		log := captureLog(&b.state)
		mend := b.provider.BreakInside(http.StatusBadRequest)
		b.start()
		b.provider.Await("a warning", func() bool { return strings.Contains(log.String(), "refused, with code 400") })
		mend()
		b.only(nil)
	}, ngsi.V1)
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	against(t, func(b *bench) {
		elsewhere := ngsitest.New(b.T)
		b.provider.Inject(func(w http.ResponseWriter, r *http.Request) bool {
			http.Redirect(w, r, elsewhere.URL+r.URL.Path, http.StatusTemporaryRedirect)
			return true
		})
		b.start()
		b.provider.Await("a second try", func() bool { return len(b.provider.Requests()) > 1 })
		if got := elsewhere.Requests(); len(got) > 0 {
			b.Errorf("followed: %+v", got)
		}
	})
}

func TestSecretsAreSentButNeitherLoggedNorStored(t *testing.T) {
	against(t, func(b *bench) {
		log := captureLog(&b.state)
		b.want.Provider.Token = "hush-token"
		b.want.Provider.URL = strings.Replace(b.provider.URL, "//", "//me:hush-password@", 1) + "?api_key=hush-query"
		mend := b.provider.RequireToken("another")
		b.start()
		b.provider.Await("a warning", func() bool { return strings.Contains(log.String(), "401") })
		mend()
		b.provider.RequireToken("hush-token")
		b.only(nil)
		if shown := log.String() + saved(b.T, b.state); strings.Contains(shown, "hush") {
			b.Errorf("a secret is in %s", shown)
		}
	})
}
