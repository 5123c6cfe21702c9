// Appended to a copy of the report. It uses the page as a reader would, and prints what it saw.
const one = (selector) => document.querySelector(selector);
const pause = (ms = 300) => new Promise((done) => setTimeout(done, ms));
const put = (selector, value) => {
  one(selector).value = value;
  one(selector).dispatchEvent(new Event("input"));
  return pause();
};

async function beforeLeaving() {
  const seen = { images: [...document.images].filter((image) => image.naturalWidth).length };
  seen.overflow = [document.documentElement, ...document.querySelectorAll(".scroll")]
    .some((element) => element.scrollWidth > element.clientWidth);
  one("#next-sample").click();
  await put("#k-slider", 0);
  seen.error = one("#map-knn .test").textContent;
  seen.hasEarlier = one("#map-knn .earlier").getBBox().width > 0;
  one("#study-step th:nth-child(2)").click();
  await pause();
  seen.best = one("#study-step td").textContent;
  await put("#study-noisy_cubic label:nth-of-type(2) select", 2);
  seen.filtered = document.querySelectorAll("#study-noisy_cubic tbody tr").length;
  navigator.clipboard.writeText = async (text) => { seen.csv = text; };
  one("#study-bump [data-copy=CSV]").click();
  await pause();
  sessionStorage.seen = JSON.stringify(seen);
  location.href = "other.html";
}

addEventListener("pageshow", async () => {
  await pause();
  if (!sessionStorage.seen) return beforeLeaving().catch((error) => dump(`SEEN "${error}"\n`));
  const agreeAfterBack = one("#k-value").textContent == data.k.ks[one("#k-slider").value];
  dump(`SEEN ${JSON.stringify({ ...JSON.parse(sessionStorage.seen), agreeAfterBack })}\n`);
});
