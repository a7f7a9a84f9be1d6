// Adds and removes rows of a watch's table. Without it there is still one blank row, and an emptied row is removed.

const body = document.querySelector(".sheet tbody");
const blank = body?.lastElementChild.cloneNode(true);

function addRow() {
  const row = body.appendChild(blank.cloneNode(true));
  for (const input of row.querySelectorAll("input")) {
    input.value = "";
    input.ariaLabel = input.ariaLabel.replace(/\d+$/, body.rows.length);
  }
  row.querySelector("input").focus();
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-add-row]")) addRow();
  if (target.matches("[data-remove-row]")) {
    target.closest("tr").remove();
    document.querySelector("[data-add-row]").focus();
  }
});
