package graph

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/caveat-gate/caveat/action"
)

// AskServer has a server answer a question, for the holder of a token that may read.
func AskServer(ctx context.Context, address, token string, q Question) (*Graph, error) {
	const patience, longest = time.Minute, 64 << 20
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	query := url.Values{"question": {q.Name}, "session": {q.Session}, "system": {q.System}, "target": {q.Target}, "id": {q.ID}, "node": {q.Node}}
	if !q.Since.IsZero() {
		query.Set("since", q.Since.Format(time.RFC3339))
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(address, "/")+"/api/v1/graph?"+query.Encode(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body := io.LimitReader(response.Body, longest)
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(body)
		return nil, fmt.Errorf("the server answered %d: %s", response.StatusCode, action.Printable(fmt.Sprintf("%.300s", strings.TrimSpace(string(text)))))
	}
	answer := new(Graph)
	return answer, json.UnmarshalRead(body, answer)
}
