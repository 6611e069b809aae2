package model

import "cairn/store/model/openai"

// API exposes the address and key that a client would use.
func (m *Client) API() openai.Client { return m.client }
