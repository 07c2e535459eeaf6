import { tell } from "./dom.js";

export const caseUrl = (id) => `/api/cases/${encodeURIComponent(id)}`;

export async function call(url, body, method = "POST") {
  const json = body && !(body instanceof Blob);
  const options = body ? { method, body: json ? JSON.stringify(body) : body } : {};
  const response = await fetch(url, { ...options, headers: json ? { "content-type": "application/json" } : {} }).catch(() => {
    throw new Error("The server does not answer, so take that as not saved. Is coverslip serve still running?");
  });
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

// An event's handler whose refusal the user sees.
export const telling = (action) => async (event) => {
  if (event?.type === "submit") event.preventDefault();
  try {
    tell("");
    await action(event);
  } catch (error) {
    tell(error.message);
  }
};
