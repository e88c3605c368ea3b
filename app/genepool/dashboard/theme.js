// Light or dark: the system's choice, until the user makes one.

const STORED = "genepool.theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (systemIsDark.matches ? "dark" : "light");
const currentTheme = () => localStorage.getItem(STORED) ?? systemTheme();

function apply() {
  document.documentElement.style.colorScheme = currentTheme();
  dispatchEvent(new Event("themechange"));
}

export function watchTheme(button) {
  button.onclick = () => {
    const wanted = currentTheme() === "dark" ? "light" : "dark";
    if (wanted === systemTheme()) localStorage.removeItem(STORED);
    else localStorage.setItem(STORED, wanted);
    apply();
  };
  systemIsDark.onchange = apply;
  apply();
}
