// Light or dark: the system's choice, until the viewer makes one.

const storageKey = "bide.theme";

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(storageKey) ?? "";
}

export function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (localStorage.getItem(storageKey) ?? system) === "dark" ? "light" : "dark";
  if (next === system) localStorage.removeItem(storageKey);
  else localStorage.setItem(storageKey, next);
  applyTheme();
}
