import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { type AroundNavHandler, Router } from "wouter";
import { queryClient } from "./api/queries";
import { App } from "./shell/App";
import { mayLeave, watchLeaving } from "./shell/leaving";
import { signInFromAddress } from "./shell/signingIn";
import { applyTheme } from "./shell/theme";
// Imported here, since the build's list of licences misses what only a style sheet imports.
import "@fontsource-variable/inter/wght.css";
import "./styles/base.css";
import "./styles/components.css";
import "./styles/table.css";
import "./styles/shell.css";
import "./styles/pages.css";
import "./styles/operating.css";

applyTheme();
addEventListener("hashchange", signInFromAddress);
watchLeaving();

const askFirst: AroundNavHandler = (navigate, to, options) => {
  if (mayLeave()) navigate(to, options);
};

void signInFromAddress().then(() =>
  createRoot(document.getElementById("root") as HTMLElement).render(
    <StrictMode>
      <QueryClientProvider client={queryClient}>
        <Router aroundNav={askFirst}>
          <App />
        </Router>
      </QueryClientProvider>
    </StrictMode>,
  ),
);
