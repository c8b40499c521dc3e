// The gateway refuses files past a task's limits, but only once they have been sent. This says so at once.

const input = document.getElementById("files");
const warning = document.getElementById("files-limit");
const { mostFiles, mostBytes } = input.dataset;
const mebibytes = (bytes) => `${Math.ceil((bytes / 2 ** 20) * 10) / 10} MiB`;

input.addEventListener("change", () => {
  const bytes = [...input.files].reduce((sum, file) => sum + file.size, 0);
  warning.textContent =
    input.files.length > mostFiles
      ? `A task may have at most ${mostFiles} files, and these are ${input.files.length}.`
      : bytes > mostBytes
        ? `A task's files may have ${mebibytes(mostBytes)} together, and these have ${mebibytes(bytes)}.`
        : "";
  warning.hidden = !warning.textContent;
  // What the gateway said was about the files chosen before.
  document.getElementById("files-note")?.remove();
  input.ariaInvalid = warning.hidden ? null : "true";
});
