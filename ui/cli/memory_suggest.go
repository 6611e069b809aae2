package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/tidy"
)

// suggestResult is the result of suggest: the facts that were proposed, and those of them that were added.
type suggestResult struct {
	tidy.Facts
	Accepted []tidy.Fact `json:"accepted"`
}

func (m *memoryGroup) suggest() *cobra.Command {
	var session string
	var accept []string
	var model bool
	cmd := &cobra.Command{
		Use:   "suggest",
		Short: "Propose entries from what you said in conversations",
		Long: `List the corrections, preferences and requests to remember that memory does not hold yet.
A terminal asks about each one. Elsewhere nothing is written without --accept.`,
		Example: `  cairn memory suggest
  cairn memory suggest --session "What size of UPS?" --model
  cairn memory suggest --accept 3fa2c1,90be77`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, unwritable := cmd.Context(), m.app.Home().Writable()
			if len(accept) > 0 && unwritable != nil {
				return unwritable
			}
			facts, err := m.findFacts(ctx, session, model)
			switch {
			case err != nil:
				return err
			case len(accept) > 0:
				return m.acceptFacts(ctx, facts, accept)
			case len(facts.Suggestions) > 0 && m.out.Interactive() && !m.out.Yes && unwritable == nil:
				return m.offerFacts(ctx, facts)
			}
			return m.listFacts(cmd.Context(), facts)
		},
	}
	cmd.Flags().StringVar(&session, "session", "", "read the conversation with this `ID` or title, and not the 50 most recent")
	cmd.Flags().StringSliceVar(&accept, "accept", nil, "add the facts with these `IDS`, or all")
	cmd.Flags().BoolVar(&model, "model", false, "also ask a model")
	return cmd
}

func (m *memoryGroup) findFacts(ctx context.Context, session string, withModel bool) (tidy.Facts, error) {
	facts, err := tidy.SuggestFacts(ctx, m.app.Memory(), m.app.Sessions(), session)
	if err != nil || !withModel || facts.Conversations == 0 {
		return facts, err
	}
	llm, err := m.announceModel(ctx, "what you typed")
	if err != nil {
		return tidy.Facts{}, err
	}
	return facts.Infer(ctx, llm)
}

func (m *memoryGroup) listFacts(ctx context.Context, facts tidy.Facts) error {
	err := m.out.Result(suggestResult{facts, []tidy.Fact{}}, "%s", m.describeFacts(ctx, facts.Suggestions...))
	if len(facts.Suggestions) == 0 {
		m.out.Notef("Found nothing that memory lacks. Conversations read: %d.", facts.Conversations)
	} else {
		m.out.Notef("Nothing was written. Pass --accept ID,ID or --accept all to add them.")
	}
	return err
}

// acceptFacts adds the picked facts in turn, and stops at the first that is refused. It asks first
// about a model's words, which the user has not seen yet.
func (m *memoryGroup) acceptFacts(ctx context.Context, facts tidy.Facts, ids []string) error {
	picked, err := facts.Pick(ids)
	if err != nil {
		return err
	}
	if !m.out.Yes &&
		slices.ContainsFunc(picked, func(f tidy.Fact) bool { return f.Reason == tidy.Inferred && !slices.Contains(ids, f.ID) }) {
		m.out.Announcef("%s", m.describeFacts(ctx, picked...))
		if err := m.out.Confirm(ctx, "Add these, some of which a model wrote?"); err != nil {
			return err
		}
	}
	for i, fact := range picked {
		if _, err := m.app.Memory().Add(ctx, fact.Target, fact.Text); err != nil {
			m.out.Warn(fmt.Sprintf("added %d of %d, and stopped at %s", i, len(picked), fact.ID))
			return err
		}
	}
	return m.showAccepted(suggestResult{facts, picked})
}

// offerFacts asks about each fact. One that does not fit leaves the others on offer.
func (m *memoryGroup) offerFacts(ctx context.Context, facts tidy.Facts) error {
	result := suggestResult{Facts: facts}
	for _, fact := range facts.Suggestions {
		m.out.Announcef("\n%s", strings.TrimSpace(m.describeFacts(ctx, fact)))
		if err := m.out.Confirm(ctx, "Add it to "+m.store().Name(fact.Target)+"?"); store.Is(err, store.Blocked) {
			continue
		} else if err != nil {
			return err
		}
		if _, err := m.app.Memory().Add(ctx, fact.Target, fact.Text); store.Is(err, store.OverBudget) {
			m.out.Announcef("Not added: %v. 'cairn memory tidy' makes room.", err)
		} else if err != nil {
			return err
		} else {
			result.Accepted = append(result.Accepted, fact)
		}
	}
	return m.showAccepted(result)
}

func (m *memoryGroup) showAccepted(result suggestResult) error {
	return m.out.Text(result, func(w io.Writer) {
		for _, fact := range result.Accepted {
			fmt.Fprintf(w, "Added to %s: %s\n", m.store().Name(fact.Target), fact.Text)
		}
		if len(result.Accepted) == 0 {
			fmt.Fprint(w, "Nothing was added.")
		}
	})
}

func (m *memoryGroup) describeFacts(ctx context.Context, facts ...tidy.Fact) string {
	blocks := make([]string, len(facts))
	for i, f := range facts {
		blocks[i] = fmt.Sprintf("%s  %s · %s · %s (%s #%d)\n  + %s\n  > %s\n",
			f.ID, m.store().Name(f.Target), f.Reason, f.Title, m.app.Sessions().ShortID(ctx, f.SessionID), f.MessageID, f.Text, f.Said)
	}
	return strings.Join(blocks, "\n")
}
