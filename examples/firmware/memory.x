/* QEMU's MPS2 AN386 board has more of both. These are the sizes of a small Cortex-M4. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 256K
  RAM : ORIGIN = 0x20000000, LENGTH = 32K
}
