// Solves the question given as the argument, and prints each attempt as it ends.
// It needs Node 18 or later. The same code runs in a page whose origin the server allows.
const { MATHVOTE_URL = "http://localhost:8080", MATHVOTE_API_KEY } = process.env;

const response = await fetch(`${MATHVOTE_URL}/v1/solve`, {
  method: "POST",
  headers: {
    authorization: `Bearer ${MATHVOTE_API_KEY}`,
    "content-type": "application/json",
    accept: "text/event-stream",
  },
  body: JSON.stringify({ question: process.argv[2] }),
});
if (!response.ok) throw new Error((await response.json()).error);

let unread = "";
for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
  const events = (unread + text).split("\n\n");
  unread = events.pop();
  for (const event of events) {
    const [, name, json = "{}"] = event.match(/^event: (\w+)\ndata: (.*)$/s) ?? [];
    const data = JSON.parse(json);
    if (name === "attempt") console.log(`${data.tool}: ${data.answer ?? data.error}`);
    if (name === "solution") console.log(`Answer: ${data.answer}, confidence ${data.confidence}`);
    if (name === "error") throw new Error(data.error);
  }
}
