// Asks the server which cells look like given ones.
import { get } from "../common/api.js";

const MOST_EXAMPLES = 20;

/**
 * The other cells of the fields that count, the most similar first. Each is given as its `object`, and whether it is
 * `alike` enough to be offered for the same correction.
 */
export async function neighboursOf(review, examples) {
  const keys = examples.slice(0, MOST_EXAMPLES).map(({ key }) => key);
  const query = new URLSearchParams([["result", review.state.result], ...keys.map((key) => ["to", key])]);
  const neighbours = await get(`${review.url}/similar?${query}`);
  return neighbours
    .map(({ field, id, alike }) => ({ object: review.fieldsById.get(field).objects.get(id), alike }))
    .filter(({ object }) => object.label && object.field.included && !object.countedIn && !keys.includes(object.key));
}
