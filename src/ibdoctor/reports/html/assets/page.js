// Copy buttons, the theme, and opening findings for a link or for print.

const all = (selector) => [...document.querySelectorAll(selector)];

for (const button of all(".copy")) {
  button.addEventListener("click", async () => {
    const code = button.previousElementSibling;
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      // A page served over plain HTTP has no clipboard.
      getSelection().selectAllChildren(code);
      button.textContent = "Press Ctrl-C";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}

document.getElementById("theme").addEventListener("click", () => {
  const settings = document.documentElement.dataset;
  const isDark = settings.theme ? settings.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  settings.theme = isDark ? "light" : "dark";
});

function openFinding(hash) {
  if (/^#finding-\d+$/.test(hash)) document.querySelector(hash)?.setAttribute("open", "");
}
addEventListener("click", (event) => openFinding(event.target.closest("a")?.hash));
openFinding(location.hash);

addEventListener("beforeprint", () => {
  const closed = all("details:not([open])");
  for (const each of closed) each.open = true;
  addEventListener("afterprint", () => closed.forEach((each) => (each.open = false)), { once: true });
});
