C Fixed form, where blanks mean nothing, and columns past 72 are ignored.
! flags: -cuda
! levels: -O2
      MODULE KERNELS
      CONTAINS
      ATTRIBUTES(GLOBAL)SUBROUTINEGROW(A,N)
      INTEGER,VALUE::N
      DOUBLE PRECISION A(N)
      DO10I=THREAD IDX%X,N,
* A comment may stand between continuation lines.
     &  BLOCKDIM%X
   10 A(I)=A(I)*1 000                                                   GROW0010
      ENDSUBROUTINE
      END MODULE

      PROGRAM OLD
      USE KERNELS
C@CUF USE CUDAFOR
      IMPLICITREAL*8(A-H,O-Z)
      REAL*8 H(4), FUNCTIONS(2)
      REAL*8, DEVICE :: A D(4)
      CHARACTER*70 TEXT
      INTEGER WORD
      DATA WORD /4Ha !'/
	H = (/ 1, 2, ! after a tab
	1 3, 4 /)
      AD = H
      CALL GR
     $OW<<<1, 2>>>(AD, 4)
      DO 20 I = 1.5
      TOTAL = DO20I
C$CUF KERNEL DO
C$CUF& <<<*, *>>>
      DO 30 I = 1, 4
         TOTAL = TOTAL + AD(I)
   30 CONTINUE
      TEXT = 'to the margin!
     !and on'
      IF (TOTAL .N E. 10001.5 D0) GO TO 4 0
      IF(INDEX(TEXT,'and').NE.59)GOTO40
      IF (WORD .NE. TRANSFER("a !'", WORD)) GO TO 40
      IF (CUDA DEVICE SYNCHRONIZE() .EQ. 0) PRINT'(A)','PASS'
   40 END
