import { confirmed } from "./dialog.js";
import { html } from "./dom.js";
import { say } from "./words.js";

const POLL_MS = 250;
let askingForToken = null;

// JavaScript would round a whole number past 2^53, such as a long id, so that one stays text.
const exact = (key, value, context) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value;

/** XMLHttpRequest, because `fetch` cannot say how much has been uploaded. */
export async function send(method, address, body, uploaded) {
  const request = new XMLHttpRequest();
  const { token } = sessionStorage;
  request.open(method, address);
  if (token) request.setRequestHeader("Authorization", `Bearer ${token}`);
  if (typeof body === "string") request.setRequestHeader("Content-Type", "application/json");
  if (uploaded) request.upload.onprogress = (event) => uploaded(event.loaded, event.total);
  await new Promise((resolve, reject) => {
    request.onload = resolve;
    request.onerror = () => reject(new Error(say("unreachable")));
    request.send(body);
  });
  const mayRetry = request.status === 401 && (token !== sessionStorage.token || (await gotToken()));
  return mayRetry ? send(method, address, body, uploaded) : request;
}

async function call(...parts) {
  const { status, responseText, statusText } = await send(...parts);
  if (status < 300) return JSON.parse(responseText, exact);
  const message = responseText.startsWith("{") ? JSON.parse(responseText).error : statusText;
  throw Object.assign(new Error(message || `HTTP ${status}`), { status });
}

export const get = (path, query = {}) => call("GET", `${path}?${new URLSearchParams(query)}`);
export const post = (path, body) => call("POST", path, JSON.stringify(body));

/** Start a job and wait for its result, calling `progress(stage, done, total)` meanwhile. */
export async function runJob(path, body, progress) {
  const isUpload = body instanceof FormData;
  const uploaded = isUpload && ((done, total) => progress("uploading", done, total));
  let job = await call("POST", `${path}?wait=false`, isUpload ? body : JSON.stringify(body), uploaded);
  while (job.status === "waiting" || job.status === "running") {
    progress(job.stage ?? (job.status === "waiting" ? "waiting" : "working"), job.done, job.total);
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    job = await get(`/jobs/${job.id}`);
  }
  if (job.status === "failed") throw new Error(job.error);
  return job.result;
}

function gotToken() {
  const field = html("input", { type: "password", required: true, pattern: "[!-~]+", "aria-label": say("token") });
  askingForToken ??= confirmed({ title: say("token"), text: say("tokenMore"), action: say("enter"), field }).then(
    (agreed) => {
      if (agreed) sessionStorage.token = field.value;
      askingForToken = null;
      return agreed;
    },
  );
  return askingForToken;
}
