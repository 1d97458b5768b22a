package model

import (
	"net/http"
	"net/url"
	"strings"
)

type object = map[string]any

// OpenAI's Chat Completions, which is the API that compatible services share.
func encodeOpenAI(e *Endpoint, request Request, header http.Header) (string, any) {
	if e.Key != "" {
		header.Set("Authorization", "Bearer "+e.Key)
	}
	body := object{"model": e.name, "messages": append([]Message{{"system", request.System}}, request.Messages...)}
	if len(request.Schema) > 0 {
		format := object{"name": "answer", "strict": false, "schema": request.Schema}
		if schema := closed(request.Schema); schema != nil {
			format["strict"], format["schema"] = true, schema
		}
		body["response_format"] = object{"type": "json_schema", "json_schema": format}
	}
	return "/chat/completions", body
}

func decodeOpenAI(body []byte) (string, error) {
	var reply struct {
		Choices []struct {
			Message struct {
				Content string `json:"content"`
				Refusal string `json:"refusal"`
			} `json:"message"`
			Finish string `json:"finish_reason"`
		} `json:"choices"`
	}
	if err := unmarshal(body, &reply); err != nil || len(reply.Choices) == 0 {
		return "", errShape
	}
	choice := reply.Choices[0]
	switch {
	case choice.Message.Refusal != "" || choice.Finish == "content_filter":
		return "", ErrRefused
	case choice.Finish == "length":
		return "", errCut
	}
	return choice.Message.Content, nil
}

// Anthropic's Messages.
func encodeAnthropic(e *Endpoint, request Request, header http.Header) (string, any) {
	// The API wants a bound. This one is far above any plan, and within every current model's own.
	const maxTokens = 16000
	header.Set("X-Api-Key", e.Key)
	header.Set("Anthropic-Version", "2023-06-01")
	body := object{"model": e.name, "max_tokens": maxTokens, "system": request.System, "messages": request.Messages}
	if schema := closed(request.Schema); schema != nil {
		body["output_config"] = object{"format": object{"type": "json_schema", "schema": schema}}
	}
	return "/v1/messages", body
}

func decodeAnthropic(body []byte) (string, error) {
	var reply struct {
		Content []struct {
			Type string `json:"type"`
			Text string `json:"text"`
		} `json:"content"`
		Stop string `json:"stop_reason"`
	}
	if err := unmarshal(body, &reply); err != nil || reply.Content == nil && reply.Stop == "" {
		return "", errShape
	}
	switch reply.Stop {
	case "refusal":
		return "", ErrRefused
	case "max_tokens", "model_context_window_exceeded":
		return "", errCut
	}
	var text strings.Builder
	for _, block := range reply.Content {
		if block.Type == "text" {
			text.WriteString(block.Text)
		}
	}
	return text.String(), nil
}

type geminiContent struct {
	Role  string       `json:"role,omitzero"`
	Parts []geminiPart `json:"parts"`
}

type geminiPart struct {
	Text    string `json:"text"`
	Thought bool   `json:"thought,omitzero"`
}

// Gemini's generateContent.
func encodeGemini(e *Endpoint, request Request, header http.Header) (string, any) {
	header.Set("X-Goog-Api-Key", e.Key)
	contents := make([]geminiContent, len(request.Messages))
	for i, message := range request.Messages {
		contents[i] = geminiContent{message.Role, []geminiPart{{Text: message.Content}}}
		if message.Role == Assistant {
			contents[i].Role = "model"
		}
	}
	body := object{"systemInstruction": geminiContent{Parts: []geminiPart{{Text: request.System}}}, "contents": contents}
	if len(request.Schema) > 0 {
		body["generationConfig"] = object{"responseMimeType": "application/json", "responseJsonSchema": request.Schema}
	}
	return "/v1beta/models/" + url.PathEscape(strings.TrimPrefix(e.name, "models/")) + ":generateContent", body
}

func decodeGemini(body []byte) (string, error) {
	var reply struct {
		Candidates []struct {
			Content geminiContent `json:"content"`
			Finish  string        `json:"finishReason"`
		} `json:"candidates"`
		Feedback struct {
			Blocked string `json:"blockReason"`
		} `json:"promptFeedback"`
	}
	switch err := unmarshal(body, &reply); {
	case reply.Feedback.Blocked != "":
		return "", ErrRefused
	case err != nil || len(reply.Candidates) == 0:
		return "", errShape
	}
	switch reply.Candidates[0].Finish {
	case "SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII":
		return "", ErrRefused
	case "MAX_TOKENS":
		return "", errCut
	}
	var text strings.Builder
	for _, part := range reply.Candidates[0].Content.Parts {
		if !part.Thought {
			text.WriteString(part.Text)
		}
	}
	return text.String(), nil
}
