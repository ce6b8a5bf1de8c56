import {
  dapeConfiguration,
  type LaunchConfiguration,
  nvimDapConfiguration,
} from "../../editor/launch-configuration.js";

export function editorInstructions(configuration: LaunchConfiguration, howToEnd: string): string {
  const { host, port } = configuration.connect;
  return [
    "VS Code and Cursor, among the configurations of .vscode/launch.json:",
    JSON.stringify(configuration, null, 2),
    "nvim-dap:",
    nvimDapConfiguration(configuration),
    "Emacs, with dape:",
    dapeConfiguration(configuration),
    `Listening for editors on ${host}:${port}. ${howToEnd}`,
  ].join("\n\n");
}
