// Runs before a page's own script. Once the page has loaded, it works every control and posts what it saw.
const seen = {Problems: [], Text: "", Images: 0, Moved: false};
addEventListener("error", event => seen.Problems.push(event.message ?? "an image did not load"), true);
addEventListener("securitypolicyviolation", event => seen.Problems.push(`tried to fetch ${event.blockedURI}`));
window.injected = () => seen.Problems.push("users' text ran as a script");

function inspect(node) {
  seen.Text += node.textContent;
  if (node.querySelector("script, iframe, .injected")) seen.Problems.push("users' text became markup");
  const broken = node.innerHTML.replace(/data:image[^"]*/g, "").match(/(NaN(?! there)|Infinity|undefined|null|\[object).{0,80}/);
  if (broken) seen.Problems.push(broken[0]);
}

addEventListener("load", () => {
  try {
    inspect(document.querySelector("main"));
    if (document.documentElement.scrollWidth > innerWidth) seen.Problems.push("the page is wider than its window");
    seen.Images = [...document.images].filter(image => image.naturalWidth).length;
    const slider = document.querySelector("input[type=range]"), panels = document.querySelector("#slices .grid");
    for (const button of document.querySelectorAll(".gallery button:first-child, tr:nth-child(2) button, #fit .legend button")) button.click();
    inspect(document.querySelector("#fit"));
    const tabs = document.querySelectorAll(".tabs button");
    for (const tab of tabs.length ? tabs : [null]) {
      tab?.click();
      const shown = [slider.min, slider.max].map(value => {
        slider.value = value;
        slider.dispatchEvent(new Event("input"));
        inspect(document.querySelector("#slices"));
        if (panels.querySelectorAll("svg").length !== 3) seen.Problems.push("there are not three panels");
        return panels.innerHTML.replace(/gradient\d+/g, "");
      });
      seen.Moved ||= shown[0] !== shown[1];
    }
  } catch (error) {
    seen.Problems.push(String(error));
  }
  parent.postMessage({[name]: seen}, "*");
});
