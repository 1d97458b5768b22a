package listen

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestAnAddressWithNoHostIsOnLoopback(t *testing.T) {
	for _, address := range []string{"0", ":0"} {
		listener, err := On(address)
		if err != nil {
			t.Fatal(err)
		}
		if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
			t.Errorf("%s listens on %s", address, listener.Addr())
		}
		listener.Close()
	}
}

func TestGuard(t *testing.T) {
	guarded := Guard(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}), "gate.example.com")
	for _, c := range []struct {
		host, origin string
		want         int
	}{
		{"127.0.0.1:80", "", 200},
		{"[::1]:80", "http://[::1]:80", 200},
		{"LOCALHOST:80", "", 200},
		{"gate.example.com", "https://gate.example.com", 200},
		{"rebound.example.net:80", "http://rebound.example.net:80", 403},
		{"127.0.0.1.example.net", "", 403},
		{"127.0.0.1:80", "http://127.0.0.1:81", 403},
		{"127.0.0.1:80", "null", 403},
	} {
		request, response := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		request.Host = c.host
		request.Header.Set("Origin", c.origin)
		if guarded.ServeHTTP(response, request); response.Code != c.want {
			t.Errorf("%+v: got %d", c, response.Code)
		}
	}
}
