package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/memory"
)

func (m *memoryGroup) pending() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pending",
		Short: "List the writes that wait for your approval",
		Long: `With memory.write_approval on in its config.yaml, Hermes stages its writes and does not make them.
List each with what it would change, the guard's verdict and the budget.`,
		Example: "  cairn memory pending\n  cairn memory pending approve 7c1e40b2",
		Args:    cobra.NoArgs,
		RunE:    m.listPending,
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "approve ID",
		Short: "Make a pending write, if the guard and the budget allow it",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return m.printSaved(m.store().Approve(cmd.Context(), args[0]))
		},
	}, &cobra.Command{
		Use:   "reject ID",
		Short: "Delete a pending write",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			rejected, err := m.store().Reject(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return m.out.Result(map[string]any{"rejected": rejected},
				"Rejected %s. Memory is unchanged; 'cairn memory undo' puts the write back.", rejected.ID)
		},
	})
	return cmd
}

func (m *memoryGroup) listPending(*cobra.Command, []string) error {
	queue, err := m.store().Pending()
	if err != nil {
		return err
	}
	err = m.out.Text(queue, func(w io.Writer) {
		for i, p := range queue.Pending {
			if i > 0 {
				fmt.Fprintln(w)
			}
			writePending(w, p)
		}
	})
	switch {
	case len(queue.Pending) > 0:
		m.out.Notef("Decide with 'cairn memory pending approve ID' or 'cairn memory pending reject ID'.")
	case queue.Approval || m.app.Home().Layout().Guest:
		m.out.Notef("No writes are waiting.")
	default:
		m.out.Notef("No writes are waiting. The agent stages them only with memory.write_approval on in its config.yaml.")
	}
	return err
}

func writePending(w io.Writer, p memory.Pending) {
	heading := []string{p.ID}
	if p.Target != "" {
		heading = append(heading, p.Action, p.File, fmt.Sprintf("%d → %d of %d", p.Used, p.UsedAfter, p.Limit), "guard: "+p.Verdict)
	}
	if p.Stale {
		heading = append(heading, "stale")
	}
	if p.Client != "" {
		heading = append(heading, "by "+p.Client)
	}
	if p.Time != nil {
		heading = append(heading, p.Time.Local().Format(time.DateTime))
	}
	fmt.Fprintln(w, strings.Join(heading, "  "))
	fmt.Fprint(w, prefixLines("-", p.Removed...), prefixLines("+", p.Added...))
	writeFindings(w, guard.Verdict{Findings: p.Findings, HiddenByHermes: p.HiddenReason != "", HiddenReason: p.HiddenReason})
	switch {
	case p.Problem == nil && len(p.Added)+len(p.Removed) == 0:
		fmt.Fprintln(w, "  adds and removes nothing")
	case p.Problem != nil && p.Problem.Code != store.Blocked:
		fmt.Fprintf(w, "  cannot be approved: %s\n", p.Problem.Message)
	}
}
