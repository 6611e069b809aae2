# Everything that is not work. script.go describes the fields.

- title: Dinner from what's in the fridge
  when: 163d 19:10
  source: telegram
  model: gemini-2.5-flash
  steps:
    - user: Chickpeas, spinach, half a lemon, eggs. 20 minutes. I'm vegetarian and allergic to walnuts, for future reference
    - memory: {action: add, target: user, content: "Vegetarian, and allergic to walnuts."}
    - agent: Fry the chickpeas with garlic and paprika until they crackle. Wilt the spinach in, make two hollows and crack the eggs into them. Lid on for four minutes, lemon at the end.

- title: Protect my mornings
  when: 120d 08:30
  source: telegram
  model: claude-haiku-4-5
  steps:
    - user: Stop suggesting calls before noon. Mornings are for code, and Thursday evenings I'm at my own pottery class
    - memory: {action: add, target: user, content: "Keeps mornings for code, so calls go after 12:00. Thursday evenings are for pottery class."}
    - agent: Got it. Afternoons only, and Thursdays end early.

- title: 窯元への見学のお願い
  when: 58d 21:20
  source: telegram
  model: claude-sonnet-4-5
  steps:
    - user: 益子の窯元にメールを書きたいです。「工房を見たいです」は失礼ですか？
    - agent: |-
        失礼ではありませんが、少し直接的です。初めての相手には、こう書くと自然です。

        > 突然のご連絡失礼いたします。ポルトガルで陶芸を学んでいる者です。
        > もしよろしければ、工房を見学させていただけないでしょうか。
    - user: ありがとう！ I'm around N4, so give me readings for hard kanji. The trip is next year, for the kilns.
    - memory: {action: add, target: user, content: "Learning Japanese (about N4) for a trip to the kilns of Mashiko (益子). Give readings for hard kanji."}
    - agent: |-
        | Word | Reading | Meaning |
        |---|---|---|
        | 窯元 | かまもと | a pottery with its own kiln |
        | 陶芸 | とうげい | ceramics |
        | 見学 | けんがく | a visit to learn |

- title: Deposit from the old flat
  when: 84d 12:15
  source: telegram
  model: claude-sonnet-4-5
  steps:
    - user: Old landlord still hasn't returned my €1,400 deposit after two months. Firm but not nuclear, please
    - agent: |-
        > I returned the keys two months ago, and the inspection found no damage. Please return the deposit of €1,400 within ten days, or send me an itemised list of any deductions.

        Send it by registered post with proof of delivery, and attach the inspection report.

- title: Glaze came out with pinholes
  when: 36d 22:00
  source: discord
  model: gpt-5
  steps:
    - user: Whole batch of mugs has tiny pinholes in the glaze. Stoneware, cone 6. What did I do?
    - agent: |-
        Most likely gas was still leaving the clay when the glaze sealed. Change one thing at a time:

        1. Wipe the bisque with a damp sponge, since dust does this too.
        2. Glaze a little thinner.
        3. Ask the studio to bisque to cone 04 instead of 06.

        Refire one mug before you give up on them. Small pinholes often heal.

- when: 17d 13:25
  source: telegram
  model: gemini-2.5-flash
  steps:
    - user: clay shrinks 12%, I want a mug 9 cm tall. how tall do I throw it
    - agent: "**10.2 cm.** Divide by 0.88; adding 12% would leave it slightly short."

- title: Renew the passport
  when: 11d 18:45
  source: telegram
  model: claude-haiku-4-5
  steps:
    - user: Passport expires in seven months and I want it sorted before Japan. Nag me in two weeks
    - tool: cronjob
      args: {action: create, schedule: 14d, prompt: Remind the user to book the passport renewal.}
      out: '{"success": true, "job_id": "c41d07be92aa"}'
    - agent: Set. Hold off on booking flights until you have the new number.

- when: 2h
  source: telegram
  model: gemini-2.5-flash
  steps:
    - user: From now on give me recipes in grams, never cups. How much is 2 cups of flour
    - agent: About **250 g** of plain flour.
