package memory

// WithClient returns a Store whose changes are journalled as the named client's. See store.Home.Client.
func (s *Store) WithClient(name string) *Store {
	client := *s
	client.home.Client = name
	return &client
}
