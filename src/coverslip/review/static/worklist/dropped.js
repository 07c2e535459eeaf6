// The files of a drop or of a choice, each as `{ path, file }`. Hidden ones are left out.

function isHidden(name) {
  return name.startsWith(".") || name === "__MACOSX";
}

async function filesIn(entry) {
  if (isHidden(entry.name)) {
    return [];
  }
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = entry.createReader();
  const found = [];
  // A folder is read in batches, and an empty one ends it.
  const nextBatch = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  for (let batch = await nextBatch(); batch.length > 0; batch = await nextBatch()) {
    found.push(...(await Promise.all(batch.map(filesIn))).flat());
  }
  return found;
}

export function chosenFiles(files) {
  return [...files]
    .map((file) => ({ path: file.webkitRelativePath || file.name, file }))
    .filter(({ path }) => !path.split("/").some(isHidden));
}

export async function droppedFiles({ items }) {
  const dropped = [...items]
    .filter(({ kind }) => kind === "file")
    .map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry ? filesIn(entry) : chosenFiles([item.getAsFile()]);
    });
  return (await Promise.all(dropped)).flat();
}
