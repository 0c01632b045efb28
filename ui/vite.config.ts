import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  // The server puts a fresh nonce in place of this text.
  html: { cspNonce: "__NONCE__" },
  build: {
    outDir: "build",
    // The first versions that can read a JSON number's own digits.
    target: ["chrome123", "firefox135", "safari18.4"],
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    // The editor brings CodeMirror, and is loaded only when it is opened.
    chunkSizeWarningLimit: 600,
    license: { fileName: "licenses.txt" },
  },
  server: { proxy: { "/api": process.env.BIDE_URL ?? "http://127.0.0.1:2433" } },
});
