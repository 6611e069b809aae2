// Usage: node check.mjs URL KEY act|read
// "act" does through the official SDK what the Go test does through cairn. "read" prints what is stored.
import assert from 'node:assert/strict'
import { Honcho } from '@honcho-ai/sdk'

const [baseURL, apiKey, mode] = process.argv.slice(2)
assert.equal(new URL(baseURL).hostname, '127.0.0.1')
const honcho = new Honcho({ baseURL, apiKey, workspaceId: 'hermes' })
const user = await honcho.peer('user')
const agent = await honcho.peer('hermes')
const session = await honcho.session('shop')
const conclusions = agent.conclusionsOf(user)

if (mode === 'read') {
  for await (const m of await session.messages({ size: 1 })) console.log(m.peerId, m.content, m.createdAt, m.metadata.hermes_message_id)
  for await (const c of await conclusions.list({ size: 1 })) console.log(c.observerId, c.content)
} else {
  const page = { page: 1, size: 100 }
  const sent = (id, digest) => ({
    createdAt: '2020-03-01T09:00:00.000Z',
    metadata: { hermes_session_id: 'shop', hermes_message_id: id, hermes_time: 1583053200000, cairn_digest: digest, cairn_part: 1, cairn_parts: 1 },
  })
  await session.addPeers([
    [user, { observeMe: true, observeOthers: false }],
    [agent, { observeMe: false, observeOthers: true }],
  ])
  await session.addMessages([user.message('I like tea', sent(1, 'DIGEST')), agent.message('Noted', sent(2, 'DIGEST'))])
  assert.equal((await session.messages(page)).items.length, 2)
  assert.equal((await honcho.sessions(page)).items.length, 1)
  assert.equal((await honcho.peers(page)).items.length, 2)

  assert.equal((await honcho.queueStatus()).pendingWorkUnits, 0)

  const [made] = await conclusions.create({ content: 'Prefers tea' })
  assert.deepEqual(await agent.getCard(user), ['Prefers tea'])
  assert.equal(await user.getCard(), null)
  assert.match(await agent.chat('What drink?', { target: user, reasoningLevel: 'low' }), /Prefers tea/)
  assert.equal((await conclusions.list(page)).items[0].id, made.id)
  assert.equal((await user.conclusions.list(page)).items.length, 0)
  assert.equal((await conclusions.query('tea', 10))[0].id, made.id)
  assert.equal((await user.conclusions.query('tea', 10)).length, 0)
  await conclusions.delete(made.id)
  await assert.rejects(conclusions.delete(made.id), { status: 404 })
}
